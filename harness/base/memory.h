/* Makes a failed allocation in a library end the process as `exit_out_of_memory` does, instead of aborting it. */
#pragma once

void memory_install_handlers(void);
