/* Sets up the process, takes the socket and the cache, serves, and lets go in reverse order. */
#include "daemon/daemon.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/detach.h"
#include "daemon/heap.h"
#include "daemon/inheritance.h"
#include "daemon/listener.h"
#include "daemon/log.h"
#include "daemon/meeting.h"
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

static int serve(const struct settings *settings, struct listener *listener,
                 struct meeting *meeting)
{
    struct server server;
    if (!server_init(&server, settings))
        return EXIT_FAILURE;

    /* Signals are caught from before the first client is answered. */
    struct service service;
    struct launcher_watch launcher;
    service_start(&service, &server);
    bool listening = listener_listen(listener, &server);
    if (listening) {
        meeting_host(meeting, &server);
        log_line(LOG_INFO, "listening on %s, with the cache in %s", listener->own.address.sun_path,
                 settings->cache_dir);
        if (settings->detach) {
            log_detach();
            launcher_watch_start(&launcher, &server);
        }
        quarantine_catch_crashes(&server.quarantine);
        service_report_ready();
        uv_run(&server.loop, UV_RUN_DEFAULT);
    }
    server_finish(&server);
    return listening ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int meet_and_serve(const struct settings *settings, struct listener *listener)
{
    struct meeting meeting;
    switch (meeting_attend(&meeting, settings, listener)) {
    case MEETING_SERVE:
        return serve(settings, listener, &meeting);
    case MEETING_LEAVE:
        log_line(LOG_INFO, "the daemon that has the cache in %s now listens on %s too",
                 settings->cache_dir, settings->socket_path);
        return EXIT_SUCCESS;
    default:
        return EXIT_FAILURE;
    }
}

int daemon_main(int argc, char **argv)
{
    inheritance_shed();
    prepare_process();
    log_init();
    struct settings settings;
    settings_parse(&settings, argc, argv);
    if (settings.detach && !detach())
        return EXIT_FAILURE;

    struct listener listener;
    if (!listener_claim(&listener, &settings))
        return EXIT_FAILURE;
    int status = meet_and_serve(&settings, &listener);
    listener_finish(&listener);
    return status;
}
