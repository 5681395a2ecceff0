// The front end for CREATE TABLE AS, SELECT INTO, and creating or refreshing a materialized view.
#pragma once

namespace seqcache::hooks {

void install_create_table_hook();

}  // namespace seqcache::hooks
