#undef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include "cache/pack/reader/file.h"

static const char no_such_file[] = "cannot open the pack: No such file or directory";
static const char not_allowed[] = "cannot open the pack: Permission denied";
static const char not_opened[] = "cannot open the pack";
static const char not_a_file[] = "the pack is not a regular file";

#ifdef _WIN32

#include <stdlib.h>
#include <windows.h>

const char *pack_file_open(const char *path, struct pack_file *file)
{
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    wchar_t *wide_path = length > 0 ? calloc((size_t)length, sizeof *wide_path) : NULL;
    if (!wide_path)
        return not_opened;
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide_path, length);
    HANDLE handle = CreateFileW(wide_path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                                OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
    DWORD error = GetLastError();
    free(wide_path);
    if (handle == INVALID_HANDLE_VALUE)
        return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ? no_such_file
               : error == ERROR_ACCESS_DENIED                                 ? not_allowed
                                                                              : not_opened;
    LARGE_INTEGER size;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileSizeEx(handle, &size)) {
        CloseHandle(handle);
        return not_a_file;
    }
    *file = (struct pack_file){(intptr_t)handle, (uint64_t)size.QuadPart};
    return NULL;
}

void pack_file_close(struct pack_file *file)
{
    CloseHandle((HANDLE)file->handle);
}

bool pack_file_read(const struct pack_file *file, uint64_t offset, void *out, size_t size_bytes)
{
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD got = 0;
    return ReadFile((HANDLE)file->handle, out, (DWORD)size_bytes, &got, &place) &&
           got == size_bytes;
}

#else

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *pack_file_open(const char *path, struct pack_file *file)
{
    /* Not blocking, so that a pipe with no writer is an error and not a wait without end. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return errno == ENOENT ? no_such_file : errno == EACCES ? not_allowed : not_opened;
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        return not_a_file;
    }
    *file = (struct pack_file){descriptor, (uint64_t)status.st_size};
    return NULL;
}

void pack_file_close(struct pack_file *file)
{
    close((int)file->handle);
}

bool pack_file_read(const struct pack_file *file, uint64_t offset, void *out, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t got =
            pread((int)file->handle, (char *)out + done, size_bytes - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

#endif
