/* Availability of the server's paid features. Only licenses that cover all features or none are modeled. */
#pragma once

#include "oracle/base/context.h"

typedef enum LicenseState { LICENSE_UNKNOWN, LICENSE_VALID, LICENSE_MISSING } LicenseState;

[[nodiscard]] LicenseState get_license_state(const AnalysisContext *ctx);
/* Raises an error for LICENSE_MISSING. Returns whether the state is LICENSE_VALID. */
[[nodiscard]] bool check_resource_group_license(AnalysisContext *ctx, uint32_t offset);
/* Raises an error for LICENSE_MISSING. Without a server, a project that uses secrets is assumed to have a license. */
void check_secret_license(AnalysisContext *ctx);
