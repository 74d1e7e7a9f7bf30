/* The link to the team cache, with a getaddrinfo() and a connect of this program's own. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <arpa/inet.h>
#include <cmocka.h>
#include <dlfcn.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "daemon/team/link.h"

static atomic_bool is_looking_up;

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    while (strcmp(name, "never.invalid") == 0) {
        is_looking_up = true;
        pause();
    }
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real(name, service, req, pai);
}

/* As hiredis 1.x does it, whichever is installed. */
redisContext *redisConnectNonBlock(const char *ip, int port)
{
    __typeof__(redisConnectNonBlock) *real = dlsym(RTLD_NEXT, "redisConnectNonBlock");
    redisContext *context = real(ip, port);
    setsockopt(context->fd, IPPROTO_TCP, TCP_NODELAY, &(int){0}, sizeof(int));
    return context;
}

static uv_loop_t loop;
static struct link subject;

static void on_down(struct link *link, const char *reason)
{
    (void)link;
    fail_msg("%s", reason);
}

static void open_link(const char *url)
{
    static const struct link_events events = {.down = on_down};
    static struct team_address address;
    assert_null(team_address_parse(&address, url));
    uv_loop_init(&loop);
    link_init(&subject, &loop, &address, &events, NULL);
}

static void turn(void)
{
    uv_run(&loop, UV_RUN_NOWAIT);
    usleep(1000);
}

static void close_link(void)
{
    link_close(&subject);
    uv_run(&loop, UV_RUN_NOWAIT);
    assert_int_equal(uv_loop_close(&loop), 0);
}

static void a_look_up_that_never_ends_holds_up_neither_the_loop_nor_the_exit(void **state)
{
    (void)state;
    open_link("redis://never.invalid");
    while (!is_looking_up)
        turn();
    close_link();
}

static void commands_are_not_held_back_for_more(void **state)
{
    (void)state;
    struct sockaddr_in place = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(server, (struct sockaddr *)&place, sizeof place), 0);
    assert_int_equal(listen(server, 1), 0);
    getsockname(server, (struct sockaddr *)&place, &(socklen_t){sizeof place});
    char url[64];
    snprintf(url, sizeof url, "redis://127.0.0.1:%u", ntohs(place.sin_port));

    open_link(url);
    while (!subject.context)
        turn();
    int no_delay = 0;
    getsockopt(subject.context->fd, IPPROTO_TCP, TCP_NODELAY, &no_delay, &(socklen_t){sizeof(int)});
    assert_true(no_delay);
    close_link();
    close(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_are_not_held_back_for_more),
        cmocka_unit_test(a_look_up_that_never_ends_holds_up_neither_the_loop_nor_the_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
