#include "placement/sql_words.h"

#include <string.h>
#include <strings.h>

bool sql_is_reserved(const char *name) {
  static const char reserved[] =
      " abs add all allocate alter and any are array array_agg as asc asensitive asymmetric at "
      "atomic authorization avg begin between bigint binary blob boolean both by call called "
      "cardinality cascaded case cast ceil ceiling char char_length character character_length "
      "check clob close coalesce collate collect column commit condition connect constraint "
      "contains convert corr corresponding count covar_pop covar_samp create cross cube cume_dist "
      "current current_catalog current_date current_path current_role current_row current_schema "
      "current_time current_timestamp current_user cursor cycle date day deallocate dec decimal "
      "declare default define delete dense_rank deref desc describe deterministic disconnect "
      "distinct double drop dynamic each element else empty end equals escape every except exec "
      "execute exists exp external extract false fetch filter first_value float floor for foreign "
      "free from full function fusion get global grant group grouping groups having hold hour "
      "identity in index indicator initial inner inout insensitive insert int integer intersect "
      "intersection interval into is join key lag language large last_value lateral lead leading "
      "left level like limit ln local localtime localtimestamp log lower match matches max "
      "measures member merge method min minute mod modifies module month multiset national "
      "natural nchar nclob new no none normalize not now nth_value ntile null nullif numeric "
      "octet_length of offset old omit on one only open or order out outer over overlaps overlay "
      "parameter partition pattern per percent percent_rank period portion position power "
      "precedes precision prepare primary procedure range rank reads real recursive ref "
      "references referencing release result return returns revoke right rollback rollup row "
      "row_number rows running savepoint scope scroll search second seek select sensitive "
      "session_user set show similar size skip slide smallint some specific sql sqlexception "
      "sqlstate sqlwarning sqrt start static stddev_pop stddev_samp stream submultiset subset "
      "substring succeeds sum symmetric system system_time system_user table tablesample then "
      "time timestamp timezone_hour timezone_minute to trailing transaction translate translation "
      "treat trigger trim true truncate uescape unbounded union unique unknown unnest update "
      "upper user using value value_of values var_pop var_samp varbinary varchar varying "
      "versioning when whenever where width_bucket window with within without year ";
  size_t length = strlen(name);
  for (const char *at = reserved; at[1]; at = strchr(at + 1, ' '))
    if (strncasecmp(at + 1, name, length) == 0 && at[length + 1] == ' ')
      return true;
  return false;
}
