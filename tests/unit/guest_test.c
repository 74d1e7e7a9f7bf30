/* libshaderd as a guest in someone else's process, whatever the daemon does. */

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/paths.h"
#include "tests/support/scripted.h"

#define MAX_DESCRIPTOR 256
#define ANOTHER_USER 12345

static shaderd_status status_of(shaderd_client *client, const char *module, const char *words)
{
    shaderd_request request = scripted_request(module);
    shaderd_result result;
    shaderd_compile(client, &request, &result);
    if (!strstr(result.message, words))
        fail_msg("\"%s\" lacks \"%s\"", result.message, words);
    shaderd_result_release(&result);
    return result.status;
}

/* So that a daemon's absence fails a compile, with the reason. */
static void insist_on_daemon(struct scripted *scripted)
{
    shaderd_client_free(scripted->client);
    scripted->client = scripted_client((shaderd_config){.flags = SHADERD_DAEMON_ONLY});
}

static int count_descriptors(bool only_inheritable)
{
    int count = 0;
    for (int descriptor = 0; descriptor < MAX_DESCRIPTOR; descriptor++) {
        int flags = fcntl(descriptor, F_GETFD);
        count += flags >= 0 && !(only_inheritable && (flags & FD_CLOEXEC));
    }
    return count;
}

/* A socket where the daemon's should be, which accepts nothing by itself. */
static int listen_in_its_place(const struct scripted *scripted, int backlog)
{
    struct sockaddr_un address;
    socket_address(scripted->socket, &address);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, backlog), 0);
    return listener;
}

/* Starts a daemon, maps its cache, fails a compile, and writes to a daemon that has died. */
static bool live_an_eventful_life(const struct scripted *scripted, shaderd_client *client)
{
    shaderd_request request = scripted_request("module");
    shaderd_result result = scripted_mapped_hit(client, &request);
    bool right = scripted_result_is(&result, "module") && !scripted_compiles(client, "fail now") &&
                 shaderd_poll_descriptor(client, &(int){0}) == SHADERD_OK;
    scripted_kill(scripted);
    return right && scripted_compiles(client, "after the restart");
}

static void it_leaves_output_signals_and_children_alone(void **state)
{
    struct scripted *scripted = *state;
    FILE *output = tmpfile();
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        dup2(fileno(output), STDERR_FILENO);
        signal(SIGPIPE, SIG_DFL);
        struct sigaction before[NSIG] = {0}, after;
        for (int number = 1; number < SIGRTMIN - 2; number++)
            sigaction(number, NULL, &before[number]);

        bool right = live_an_eventful_life(scripted, scripted->client);
        sigset_t blocked;
        sigprocmask(SIG_BLOCK, NULL, &blocked);
        for (int number = 1; number < SIGRTMIN - 2; number++)
            right &= sigaction(number, NULL, &after) == 0 &&
                     after.sa_handler == before[number].sa_handler;
        right &= !sigismember(&blocked, SIGPIPE) && wait(NULL) < 0 && errno == ECHILD;
        _exit(right ? 42 : 1);
    }
    assert_int_equal(child_status(child), 42);
    assert_int_equal(lseek(fileno(output), 0, SEEK_END), 0);
    fclose(output);
}

static void no_descriptor_of_its_own_leaks_or_reaches_a_child(void **state)
{
    struct scripted *scripted = *state;
    int all = count_descriptors(false), inheritable = count_descriptors(true);
    shaderd_client *client = scripted_client((shaderd_config){0});
    int unconnected = count_descriptors(false);
    assert_true(live_an_eventful_life(scripted, client));
    assert_int_equal(count_descriptors(true), inheritable);

    pid_t child = fork();
    if (child == 0)
        _exit(count_descriptors(false));
    assert_int_equal(child_status(child), unconnected);
    shaderd_client_free(client);
    assert_int_equal(count_descriptors(false), all);
}

static void the_daemon_that_it_starts_inherits_nothing(void **state)
{
    struct scripted *scripted = *state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t daemon = (pid_t)scripted_stats(scripted->client).pid;
    close(ends[1]);
    struct pollfd hung_up = {.fd = ends[0]};
    assert_int_equal(poll(&hung_up, 1, 0), 1);
    close(ends[0]);
    assert_int_not_equal(getsid(daemon), getsid(0));
}

static void it_works_in_a_process_that_ignores_children_and_closed_its_streams(void **state)
{
    struct scripted *scripted = *state;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGCHLD, SIG_IGN);
        for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
            close(standard);
        bool right = scripted_compiles(scripted->client, "module");
        /* What the program prints must not go to the daemon. */
        _exit(right && write(STDIN_FILENO, "x", 1) < 0 && write(STDOUT_FILENO, "x", 1) < 0 ? 0 : 1);
    }
    assert_int_equal(child_status(child), 0);
}

static void nothing_that_is_in_the_daemons_place_can_make_it_wait_for_ever(void **state)
{
    struct scripted *scripted = *state;
    shaderd_client *client =
        scripted_client((shaderd_config){.flags = SHADERD_DAEMON_ONLY, .timeout_ms = 30});
    char program[128];
    sprintf(program, "%s/hangs", scripted->folder);
    int file = creat(program, 0700);
    dprintf(file, "#!/bin/sh\nexec sleep 100\n");
    close(file);
    shaderd_client *starter = scripted_client(
        (shaderd_config){.flags = SHADERD_DAEMON_ONLY, .timeout_ms = 30, .daemon_path = program});
    assert_int_equal(status_of(starter, "module", "deadline"), SHADERD_TIMED_OUT);
    shaderd_client_free(starter);
    assert_int_equal(wait(NULL), -1);

    /* The first client fills the backlog, so the second cannot even connect. */
    int listener = listen_in_its_place(scripted, 0);
    shaderd_client *second =
        scripted_client((shaderd_config){.flags = SHADERD_DAEMON_ONLY, .timeout_ms = 30});
    enum { SIZE = 8 << 20 };
    char *large = memset(calloc(1, SIZE + 1), 'x', SIZE);
    assert_int_equal(status_of(client, large, "deadline"), SHADERD_TIMED_OUT);
    free(large);
    assert_int_equal(status_of(second, "module", "deadline"), SHADERD_TIMED_OUT);
    assert_int_equal(shaderd_client_connect(client), SHADERD_TIMED_OUT);
    assert_int_equal(shaderd_cache_clear(client), SHADERD_TIMED_OUT);
    assert_int_equal(shaderd_daemon_stop(client), SHADERD_TIMED_OUT);
    shaderd_client_free(second);
    shaderd_client_free(client);
    close(listener);
}

static void a_stopped_daemon_costs_a_deadline_and_no_mapped_hit(void **state)
{
    struct scripted *scripted = *state;
    shaderd_request request = scripted_request("warm");
    shaderd_result result = scripted_mapped_hit(scripted->client, &request);
    shaderd_result_release(&result);
    pid_t daemon = (pid_t)scripted_stats(scripted->client).pid;

    kill(daemon, SIGSTOP);
    assert_true(scripted_compiles(scripted->client, "warm"));
    request = scripted_request(scripted->gate);
    request.timeout_ms = 20;
    assert_int_equal(shaderd_compile(scripted->client, &request, &result), SHADERD_TIMED_OUT);
    shaderd_result_release(&result);
    scripted_open_gate(scripted);
    kill(daemon, SIGCONT);
    assert_true(scripted_compiles(scripted->client, "cold"));
}

static void a_mapped_hit_makes_no_system_call(void **state)
{
    struct scripted *scripted = *state;
    if (getenv("SHADERD_SANITIZE") && *getenv("SHADERD_SANITIZE"))
        skip(); /* A sanitizer makes calls of its own. */
    shaderd_request request = scripted_request("module");
    shaderd_result result = scripted_mapped_hit(scripted->client, &request);
    shaderd_result_release(&result);

    pid_t child = fork();
    if (child == 0) {
        bool right = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0;
        if (!right)
            _exit(77); /* Containers have a filter already, which rules out the strict mode. */
        for (int i = 0; i < 100000; i++)
            right &= scripted_compiles(scripted->client, "module");
        syscall(SYS_exit, !right);
    }
    int status = child_status(child);
    if (status == 77)
        skip();
    assert_int_equal(status, 0);
    assert_int_equal(scripted_stats(scripted->client).mapped_hits, 100001);
}

static void parent_and_child_both_go_on_after_a_fork(void **state)
{
    struct scripted *scripted = *state;
    shaderd_module *module;
    shaderd_module_open(scripted->client, "handle", 6, &module);
    shaderd_request by_handle = {.module = module};
    shaderd_result view = scripted_mapped_hit(scripted->client, &by_handle), result;
    scripted_occupy(scripted, SHADERD_PRIORITY_PREFETCH);

    pid_t child = fork();
    by_handle.flags = child == 0 ? SHADERD_STRIP : SHADERD_OPTIMIZE;
    shaderd_compile(scripted->client, &by_handle, &result);
    bool right = scripted_result_is(&result, "handle") && scripted_result_is(&view, "handle");
    shaderd_module_close(module);
    if (child == 0) {
        right &= shaderd_poll(scripted->client, &result, 1, 30000) == 0;
        shaderd_client_free(scripted->client);
        _exit(!right);
    }
    assert_true(right);
    assert_int_equal(child_status(child), 0);
    scripted_open_gate(scripted);
    result = scripted_next_result(scripted->client);
    assert_true(scripted_result_is(&result, scripted->gate));
    assert_int_equal(scripted_compile_count(scripted, scripted->gate), 1);
}

static void a_request_in_flight_is_repeated_to_the_next_daemon(void **state)
{
    struct scripted *scripted = *state;
    scripted_occupy(scripted, SHADERD_PRIORITY_URGENT);
    scripted_kill(scripted);
    scripted_open_gate(scripted);
    shaderd_result result = scripted_next_result(scripted->client);
    assert_true(scripted_result_is(&result, scripted->gate));
    assert_int_equal(scripted_compile_count(scripted, scripted->gate), 2);
}

static void after_an_upgrade_the_old_compilers_results_are_not_mapped(void **state)
{
    struct scripted *scripted = *state;
    shaderd_request request = scripted_request("module");
    for (size_t compiles = 1; compiles <= 2; compiles++) {
        shaderd_result result = scripted_mapped_hit(scripted->client, &request);
        shaderd_result_release(&result);
        assert_int_equal(scripted_compile_count(scripted, "module"), compiles);
        assert_int_equal(shaderd_daemon_stop(scripted->client), SHADERD_OK);
        assert_int_equal(shaderd_daemon_stop(scripted->client), SHADERD_UNAVAILABLE);
        setenv("SCRIPT_IDENTITY", "newer", true);
    }
}

static void a_module_that_kills_the_daemon_fails_alone_and_soon(void **state)
{
    struct scripted *scripted = *state;
    /* The daemon sees the first kind of death and remembers it; the second only the library sees.
     */
    const char *killers[] = {"abort", "kill"};
    const size_t deaths[] = {2, 4};
    for (int i = 0; i < 2; i++) {
        char names[3][24];
        shaderd_request requests[3];
        shaderd_result results[3];
        for (int j = 0; j < 3; j++) {
            sprintf(names[j], j == 1 ? "%s" : "%s bystander %d", killers[i], j);
            requests[j] = scripted_request(names[j]);
        }
        assert_int_equal(shaderd_compile_batch(scripted->client, requests, 3, results),
                         SHADERD_CRASHED);
        for (int j = 0; j < 3; j++)
            assert_int_equal(scripted_result_is(&results[j], names[j]), j != 1);
        assert_int_equal(scripted_compile_count(scripted, killers[i]), deaths[i]);
    }
}

static void racing_clients_end_up_with_one_daemon(void **state)
{
    struct scripted *scripted = *state;
    pid_t children[12];
    for (int i = 0; i < 12; i++)
        if ((children[i] = fork()) == 0)
            _exit(!scripted_compiles(scripted->client, "module"));
    for (int i = 0; i < 12; i++)
        assert_int_equal(child_status(children[i]), 0);
    assert_int_equal(scripted_stats(scripted->client).requests, 12);
    assert_int_equal(scripted_compile_count(scripted, "module"), 1);
}

static void a_daemon_that_cannot_start_says_why(void **state)
{
    struct scripted *scripted = *state;
    shaderd_client *client = scripted_client(
        (shaderd_config){.flags = SHADERD_DAEMON_ONLY, .daemon_path = "/missing/shaderd"});
    assert_int_equal(status_of(client, "module", "/missing/shaderd cannot be run"),
                     SHADERD_UNAVAILABLE);
    shaderd_client_free(client);

    setenv("SHADERD_JOBS", "many", true);
    assert_int_equal(shaderd_client_connect(scripted->client), SHADERD_UNAVAILABLE);
    assert_non_null(strstr(shaderd_last_error(), "not 'many'"));
    unsetenv("SHADERD_JOBS");
    assert_int_equal(shaderd_client_connect(scripted->client), SHADERD_OK);
    assert_true(scripted_compiles(scripted->client, "module"));
}

static void another_users_socket_is_not_trusted(void **state)
{
    struct scripted *scripted = *state;
    insist_on_daemon(scripted);
    if (chown(scripted->folder, ANOTHER_USER, (gid_t)-1) != 0 || seteuid(ANOTHER_USER) != 0)
        skip(); /* Only root can play another user. */
    int listener = listen_in_its_place(scripted, 8);
    assert_int_equal(seteuid(0), 0);
    assert_int_equal(status_of(scripted->client, "secret", "another user (uid 12345)"),
                     SHADERD_UNAVAILABLE);
    int visitor = accept(listener, NULL, NULL);
    assert_int_equal(read(visitor, &(char){0}, 1), 0);
    close(visitor);
    close(listener);
}

static void a_peer_that_is_no_daemon_is_named_as_such(void **state)
{
    struct scripted *scripted = *state;
    insist_on_daemon(scripted);
    int listener = listen_in_its_place(scripted, 8);
    shaderd_request request = scripted_request("module");
    shaderd_submit(scripted->client, &request, NULL);
    int visitor = accept(listener, NULL, NULL);
    dprintf(visitor, "-ERR unknown command\r\n");
    shaderd_result result = scripted_next_result(scripted->client);
    assert_int_equal(result.status, SHADERD_UNAVAILABLE);
    assert_non_null(strstr(result.message, "does not speak"));
    shaderd_result_release(&result);
    close(visitor);
    close(listener);
}

static void a_peer_that_only_hangs_up_is_given_up_on(void **state)
{
    struct scripted *scripted = *state;
    insist_on_daemon(scripted);
    int listener = listen_in_its_place(scripted, 8);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        while (close(accept(listener, NULL, NULL)) == 0)
            continue;
        _exit(1);
    }
    assert_int_equal(status_of(scripted->client, "module", "hangs up"), SHADERD_UNAVAILABLE);
    kill(child, SIGKILL);
    child_status(child);
    close(listener);
}

static void short_of_descriptors_it_falls_back_to_the_socket(void **state)
{
    struct scripted *scripted = *state;
    assert_true(scripted_compiles(scripted->client, "module"));
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
    bool right = true;
    for (int i = 0; i < 20; i++)
        right &= scripted_compiles(scripted->client, "module");
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_true(right);
    assert_int_equal(scripted_stats(scripted->client).mapped_hits, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPTED_TEST(it_leaves_output_signals_and_children_alone),
        SCRIPTED_TEST(no_descriptor_of_its_own_leaks_or_reaches_a_child),
        SCRIPTED_TEST(the_daemon_that_it_starts_inherits_nothing),
        SCRIPTED_TEST(it_works_in_a_process_that_ignores_children_and_closed_its_streams),
        SCRIPTED_TEST(nothing_that_is_in_the_daemons_place_can_make_it_wait_for_ever),
        SCRIPTED_TEST(a_stopped_daemon_costs_a_deadline_and_no_mapped_hit),
        SCRIPTED_TEST(a_mapped_hit_makes_no_system_call),
        SCRIPTED_TEST(parent_and_child_both_go_on_after_a_fork),
        SCRIPTED_TEST(a_request_in_flight_is_repeated_to_the_next_daemon),
        SCRIPTED_TEST(after_an_upgrade_the_old_compilers_results_are_not_mapped),
        SCRIPTED_TEST(a_module_that_kills_the_daemon_fails_alone_and_soon),
        SCRIPTED_TEST(racing_clients_end_up_with_one_daemon),
        SCRIPTED_TEST(a_daemon_that_cannot_start_says_why),
        SCRIPTED_TEST(another_users_socket_is_not_trusted),
        SCRIPTED_TEST(a_peer_that_is_no_daemon_is_named_as_such),
        SCRIPTED_TEST(a_peer_that_only_hangs_up_is_given_up_on),
        SCRIPTED_TEST(short_of_descriptors_it_falls_back_to_the_socket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
