/* Builds a fuzz target for an engine in a separate build directory. The default build does not depend on it. */
#include "fuzz/driver/driver.h"

#include <sys/file.h>

#define COMPILER "clang-22"

static bool require_program(const char *program, const char *package, GError **error)
{
    g_autofree char *found = g_find_program_in_path(program);
    return found
           || error_set(error, STATUS_INCOMPLETE, "fuzzing requires %s: install the package %s, or run `ci/setup fuzz`",
                        program, package);
}

static bool run_build_step(FuzzRun *f, Invocation command, GError **error)
{
    const char *log = fuzz_format(f, "%s/build.log", f->build_dir);
    Subprocess *child = child_start(command, log, error);
    if (!child)
        return false;
    if (child_wait(child, INFINITY))
        return true;
    if (fiber_is_stopping())
        return error_set(error, STATUS_INCOMPLETE, "interrupted while building the target");
    return error_set(error, STATUS_INCOMPLETE,
                     "cannot build the target, which requires the packages libclang-rt-22-dev and %s; %s: %s",
                     f->engine->package, log, find_log_error(&f->arena, log));
}

static bool configure_and_compile(FuzzRun *f, GError **error)
{
    Invocation configure = {}, compile = {};
    ADD_ARGS(f, &configure.argv, CMAKE_PROGRAM, "-S", f->source_dir, "-B", f->build_dir, "-G", "Ninja",
             fuzz_format(f, "-DCMAKE_C_COMPILER=%s", COMPILER), "-DCMAKE_BUILD_TYPE=None", "-DBUILD_TESTING=OFF",
             fuzz_format(f, "-DRWCONFORM_FUZZ_ENGINE=%s", f->engine->name),
             f->sanitizers ? "-DRWCONFORM_SANITIZE=ON" : "-DRWCONFORM_SANITIZE=OFF",
             f->sanitizers ? "-DCMAKE_C_FLAGS=-O1 -gline-tables-only" : "-DCMAKE_C_FLAGS=-O2 -gline-tables-only");
    ADD_ARGS(f, &compile.argv, CMAKE_PROGRAM, "--build", f->build_dir, "--target",
             fuzz_format(f, "fuzz_%s", f->target->name));
    if (g_file_test(fuzz_format(f, "%s/build.ninja", f->build_dir), G_FILE_TEST_EXISTS))
        return run_build_step(f, compile, error);
    cli_warn("building the targets for %s in %s; the first build takes 1-2 minutes", f->engine->title, f->build_dir);
    return run_build_step(f, configure, error) && run_build_step(f, compile, error);
}

bool fuzz_build_target(FuzzRun *f, GError **error)
{
    const char *sources = f->source_dir = str_move(&f->arena, cli_get_data_path(""));
    if (!g_file_test(fuzz_format(f, "%s/fuzz/CMakeLists.txt", sources), G_FILE_TEST_EXISTS))
        return error_set(error, STATUS_INCOMPLETE,
                         "fuzzing compiles rwconform's sources, so run it from a clone, as build/rwconform");
    if (!require_program(COMPILER, COMPILER, error)
        || (f->engine->program && !require_program(f->engine->program, f->engine->package, error)))
        return false;

    f->build_dir = fuzz_format(f, "%s/build-fuzz/%s%s", sources, f->engine->name, f->sanitizers ? "" : "-plain");
    f->binary = fuzz_format(f, "%s/fuzz_%s", f->build_dir, f->target->name);
    /* Serialize concurrent campaigns that share the build directory. */
    int lock = g_mkdir_with_parents(f->build_dir, 0777) == 0 ? open(f->build_dir, O_RDONLY | O_CLOEXEC) : -1;
    if (lock < 0)
        return error_set(error, STATUS_INCOMPLETE, "cannot create %s: %s", f->build_dir, g_strerror(errno));
    flock(lock, LOCK_EX);
    bool built = configure_and_compile(f, error);
    close(lock);
    return built;
}
