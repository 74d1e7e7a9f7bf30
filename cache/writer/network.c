#include "cache/writer/network.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/hash.h"

bool network_holds(const char *path)
{
    static const uint32_t kinds[] = {
        0x00006969, /* NFS */
        0x0000517b, /* SMB */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB2 */
        0x01021997, /* 9P */
        0x00c36400, /* Ceph */
        0x5346414f, /* OpenAFS */
        0x6b414653, /* The kernel's AFS */
        0x73757245, /* Coda */
        0x01161970, /* GFS2 */
        0x7461636f, /* OCFS2 */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x786f4256, /* VirtualBox's shared folders */
        0x65735546, /* FUSE, which may be anything: sshfs, GlusterFS, virtiofs */
    };
    struct statfs status;
    if (statfs(path, &status) != 0)
        return false;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if ((uint32_t)status.f_type == kinds[i])
            return true;
    }
    return false;
}

/* Machines made from one image may share their id or their name, so both count. */
char *network_host_folder(const char *path)
{
    struct {
        char id[32];
        struct utsname names;
    } host = {0};
    uname(&host.names);
    int file = open("/etc/machine-id", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        (void)!read(file, host.id, sizeof host.id);
        close(file);
    }
    uint64_t number = hash_bytes(host.id, sizeof host.id).low ^
                      hash_bytes(host.names.nodename, sizeof host.names.nodename).low;
    char *folder;
    return asprintf(&folder, "%s/host-%016" PRIx64, path, number) < 0 ? NULL : folder;
}
