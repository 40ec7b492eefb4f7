/* crowd COUNT: has COUNT threads alive at once. Thread N, from 1 on, calls getpgid(-N). */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define STACK_SIZE (128 << 10)

static pthread_barrier_t all_started;

static void *call(void *number)
{
    getpgid((pid_t) - (long)number);
    pthread_barrier_wait(&all_started);
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    pthread_attr_t small;
    pthread_t thread;

    if (count < 1)
        errx(2, "usage: crowd COUNT");
    pthread_barrier_init(&all_started, NULL, (unsigned)count + 1);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    for (long number = 1; number <= count; number++)
        if (pthread_create(&thread, &small, call, (void *)number))
            errx(1, "cannot start thread %ld", number);
    pthread_barrier_wait(&all_started);
    return 0;
}
