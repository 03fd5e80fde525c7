/* Stands in for corerun, which installed runtimes lack: runs an assembly on the runtime in its own folder. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int initialize(const char *, const char *, int, const char **, const char **, void **, unsigned *);
typedef int execute(void *, unsigned, int, char **, const char *, unsigned *);

int main(int argc, char **argv) {
    char *self = realpath("/proc/self/exe", NULL), *folder = dirname(strdup(self)), *path, *trusted = "";
    glob_t found;
    asprintf(&path, "%s/*.dll", folder);
    glob(path, 0, NULL, &found);
    for (size_t at = 0; at < found.gl_pathc; at++) asprintf(&trusted, "%s%s:", trusted, found.gl_pathv[at]);

    asprintf(&path, "%s/libcoreclr.so", folder);
    void *runtime = dlopen(path, RTLD_NOW), *host;
    if (!runtime) return fprintf(stderr, "%s\n", dlerror()), 1;
    const char *keys[] = {"TRUSTED_PLATFORM_ASSEMBLIES", "APP_PATHS", "NATIVE_DLL_SEARCH_DIRECTORIES"};
    const char *values[] = {trusted, dirname(strdup(argv[1])), folder};
    unsigned domain, status = 1;
    if (((initialize *)dlsym(runtime, "coreclr_initialize"))(self, "host", 3, keys, values, &host, &domain) >= 0)
        ((execute *)dlsym(runtime, "coreclr_execute_assembly"))(host, domain, argc - 2, argv + 2, argv[1], &status);
    return status;
}
