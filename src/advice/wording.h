// Puts a cause into words. This looks up the names, so it runs only when someone asks. It takes no
// lock on a user's table, runs no users' code, and bears with objects that have been dropped.
#pragma once

#include "eligibility/cause.h"

namespace seqcache::advice {

// A place in another table than `subject` is given with that table's name.
const char* in_words(const eligibility::Cause& cause, Oid subject);

// Such as: index t_pkey
const char* in_words(eligibility::Place place, Oid subject);

// Such as: plpgsql function audit()
const char* function_in_words(Oid function);

// Such as: partition sales_2024
const char* relation_in_words(Oid relation);

}  // namespace seqcache::advice
