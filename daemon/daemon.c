/* Sets up the process, takes the socket and the cache, serves, and lets go in reverse order. */
#include "daemon/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/heap.h"
#include "daemon/listener.h"
#include "daemon/log.h"
#include "daemon/quarantine.h"
#include "daemon/server.h"
#include "daemon/service.h"

/* Otherwise a socket could become descriptor 2, and be sent the log. */
static void fill_standard_descriptors(void)
{
    int null;
    while ((null = open("/dev/null", O_RDWR)) >= 0 && null <= STDERR_FILENO)
        continue;
    if (null >= 0)
        close(null);
}

static void prepare_process(void)
{
    fill_standard_descriptors();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    heap_init();
}

/* Leaves the starting process nothing to wait for, and nothing of its own that we hold on to. */
static bool detach(void)
{
    pid_t child = fork();
    if (child > 0)
        _exit(EXIT_SUCCESS);
    if (child == 0 && setsid() >= 0)
        return true;
    log_line(LOG_ERR, "cannot detach: %s", strerror(errno));
    return false;
}

static int serve(const struct settings *settings, struct listener *listener)
{
    struct server server;
    if (!server_init(&server, settings))
        return EXIT_FAILURE;

    /* Signals are caught from before the first client can know that the daemon is there. */
    struct service service;
    service_start(&service, &server);
    bool listening = listener_listen(listener, &server);
    if (listening) {
        log_line(LOG_INFO, "listening on %s, with the cache in %s", listener->path,
                 settings->cache_dir);
        if (settings->detach)
            log_detach();
        quarantine_catch_crashes(&server.quarantine);
        service_report_ready();
        uv_run(&server.loop, UV_RUN_DEFAULT);
    }
    server_finish(&server);
    return listening ? EXIT_SUCCESS : EXIT_FAILURE;
}

int daemon_main(int argc, char **argv)
{
    prepare_process();
    log_init();
    struct settings settings;
    settings_parse(&settings, argc, argv);
    if (settings.detach && (!detach() || chdir("/") != 0))
        return EXIT_FAILURE;

    struct listener listener;
    if (!listener_claim(&listener, &settings))
        return EXIT_FAILURE;
    int status = serve(&settings, &listener);
    listener_finish(&listener);
    return status;
}
