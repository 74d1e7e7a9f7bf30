/* Marks a function whose arguments the compiler should check as printf()'s. */
#ifndef BASE_PRINTF_LIKE_H
#define BASE_PRINTF_LIKE_H

/* On Windows, gcc's "printf" means Microsoft's old one; mingw-w64 links a standard one. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_ARGUMENTS(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define PRINTF_ARGUMENTS(text, first) __attribute__((format(printf, text, first)))
#endif

#endif
