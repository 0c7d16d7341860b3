/* Flyway's configuration files: flyway.conf, flyway.toml, and the `.conf` file of one script. */
#pragma once

#include "harness/usersql/usersql.h"

typedef struct FlywayConfig {
    const char *directory; /* that relative locations start in; null if there is no configuration file */
    Map settings;          /* by full key, such as `flyway.placeholders.x`; a list's items are separated by commas */
    const char *environment;
} FlywayConfig;

/* Reads the configuration in `directory`, or else in the nearest one above it within its Git repository. */
[[nodiscard]] bool flyway_config_find(UserSql *input, const char *directory, FlywayConfig *config);
/* Adds the settings of the file `path`, which is in the TOML or the properties format. */
[[nodiscard]] bool flyway_config_read(UserSql *input, const char *path, Map *settings);
/* Returns the setting `key`, such as `locations`, for the selected environment; or else `fallback`. */
[[nodiscard]] const char *flyway_config_get(Arena *a, const FlywayConfig *config, const char *key,
                                            const char *fallback);
/* Returns the values of the placeholders by lowercase name. */
[[nodiscard]] Map flyway_config_get_placeholders(Arena *a, const FlywayConfig *config);
