/*
 * Runs PHP requests on threads of one process, as FrankenPHP and Apache's worker MPM do. php-tests/support/ThreadHost.php
 * drives it.
 *
 * Usage: threads PHP.INI
 *
 * Each line of input names a FIFO, and starts a thread that prints its id and then obeys the lines of that FIFO:
 *
 *   run PID SCRIPT   serves one request, on the standard input and output of that process, and then ends that process
 *   free             has PHP free the thread's state and ends, as FrankenPHP's threads do
 *   exit             ends without telling PHP, as Apache's threads do
 *
 * At the end of input, the host waits for its threads and shuts PHP down. At the line "reload" it does the same, and then
 * starts PHP again in this process, as both servers do when their configuration is reloaded.
 */
#include <sapi/embed/php_embed.h>

#include <err.h>
#include <fcntl.h>
#include <pthread.h>

enum { MOST_THREADS = 1024 };

static __thread int output = STDOUT_FILENO;

static size_t write_output(const char *text, size_t length)
{
    return dprintf(output, "%.*s", (int) length, text) < 0 ? 0 : length;
}

/* thread_exit() ends the thread in the middle of its request. */
static ZEND_FUNCTION(thread_exit)
{
    pthread_exit(NULL);
}

ZEND_BEGIN_ARG_INFO(no_arguments, 0)
ZEND_END_ARG_INFO()

static int start_php(sapi_module_struct *sapi)
{
    static const zend_function_entry functions[] = {ZEND_FE(thread_exit, no_arguments) ZEND_FE_END};
    sapi->additional_functions = functions;
    return php_module_startup(sapi, NULL);
}

static int open_stream_of(int pid, int number, int flags)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, number);
    int descriptor = open(path, flags | O_CLOEXEC);
    if (descriptor < 0) {
        err(1, "%s", path);
    }
    return descriptor;
}

static void define_stdin(int descriptor)
{
    zend_constant constant = {.name = ZSTR_INIT_LITERAL("STDIN", false)};
    php_stream_to_zval(php_stream_fopen_from_fd(descriptor, "r", NULL), &constant.value);
    ZEND_CONSTANT_SET_FLAGS(&constant, 0, PHP_USER_CONSTANT);
    zend_register_constant(&constant);
}

static void serve_request(int pid, char *script)
{
    output = open_stream_of(pid, STDOUT_FILENO, O_WRONLY);
    SG(request_info).path_translated = script;
    if (php_request_startup() == FAILURE) {
        errx(1, "PHP could not start a request");
    }
    define_stdin(open_stream_of(pid, STDIN_FILENO, O_RDONLY));
    zend_file_handle file;
    zend_stream_init_filename(&file, script);
    php_execute_script(&file);
    zend_destroy_file_handle(&file);
    php_request_shutdown(NULL);
    dprintf(output, "request ended\n");
    close(output);
    kill(pid, SIGTERM);
    output = STDOUT_FILENO;
}

static void *serve(void *commands)
{
    char line[PATH_MAX] = "", script[PATH_MAX];
    int pid;
    ts_resource(0);
    dprintf(STDOUT_FILENO, "thread %d\n", gettid());
    while (fgets(line, sizeof line, commands) && sscanf(line, "run %d %[^\n]", &pid, script) == 2) {
        serve_request(pid, script);
    }
    fclose(commands);
    if (strcmp(line, "free\n") == 0) {
        ts_free_thread();
    }
    return NULL;
}

/* Runs PHP from its start to its shutdown. Returns whether to do so again. */
static bool run_php(void)
{
    pthread_t threads[MOST_THREADS];
    int count = 0;
    char line[PATH_MAX];
    bool reload = false;

    if (php_embed_init(0, NULL) == FAILURE) {
        errx(1, "PHP could not start");
    }
    while (fgets(line, sizeof line, stdin) && !(reload = strcmp(line, "reload\n") == 0)) {
        line[strcspn(line, "\n")] = '\0';
        /* Opened for writing too, a FIFO has no end between one writer and the next. */
        FILE *commands = fopen(line, "r+e");
        if (!commands || count == MOST_THREADS || pthread_create(&threads[count++], NULL, serve, commands) != 0) {
            errx(1, "no thread for %s", line);
        }
    }
    while (count > 0) {
        pthread_join(threads[--count], NULL);
    }
    php_embed_shutdown();
    return reload;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        errx(2, "usage: threads PHP.INI");
    }
    php_embed_module.php_ini_path_override = argv[1];
    php_embed_module.startup = start_php;
    php_embed_module.ub_write = write_output;
    while (run_php()) {
    }
    return 0;
}
