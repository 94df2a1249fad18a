import { wordSet } from '../../../util/index.ts';

/** Keywords and types that a parenthesis can follow without being a call. */
export const KEYWORDS = wordSet(`
  select from where and or not in exists any all some as on using join lateral over filter within group by having
  values value row rows array case when then else between like ilike similar to is distinct union intersect except
  limit offset top fetch first next set sets cube rollup grouping partition window materialized recursive with
  explain analyze returning conflict key index against escape zone apply pivot unpivot tablesample bernoulli
  repeatable option copy only interval xor div regexp rlike glob qualify for of include default check unique
  varchar nvarchar nchar character varying decimal numeric float double precision int integer bigint bit binary
  varbinary timestamptz datetime2 vector`);

/** Built-in functions of PostgreSQL, MySQL, SQLite and SQL Server that change nothing and reach nothing outside. */
export const PURE_FUNCTIONS = wordSet(`
  count count_big sum total avg min max median mode every bool_and bool_or bit_and bit_or bit_xor any_value stddev
  stddev_pop stddev_samp stdev variance var_pop var_samp corr covar_pop covar_samp regr_slope regr_intercept
  percentile_cont percentile_disc array_agg string_agg group_concat listagg approx_count_distinct count_if
  row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value

  cast try_cast convert try_convert coalesce nullif ifnull isnull nvl if iif choose greatest least typeof pg_typeof
  isnumeric isdate num_nulls num_nonnulls

  abs ceil ceiling floor round trunc truncate sign mod pow power sqrt cbrt exp ln log log2 log10 pi sin cos tan cot
  asin acos atan atan2 degrees radians rand random width_bucket gcd lcm

  length len char_length character_length octet_length bit_length datalength lower upper lcase ucase initcap trim
  ltrim rtrim btrim lpad rpad left right mid substr substring substring_index concat concat_ws replace translate
  overlay insert stuff reverse repeat replicate space position strpos instr locate charindex patindex split_part
  string_split starts_with format printf str ascii chr char unicode hex unhex to_hex quote quotename quote_ident
  quote_literal encode decode to_base64 from_base64 md5 sha1 sha2 sha256 crc32 soundex similarity levenshtein
  unaccent field find_in_set strcmp match contains regexp_like regexp_match regexp_matches regexp_replace
  regexp_substr regexp_count regexp_instr regexp_extract regexp_split_to_array regexp_split_to_table
  to_tsvector to_tsquery plainto_tsquery websearch_to_tsquery ts_rank ts_rank_cd ts_headline bm25 snippet highlight

  now date time datetime timestamp julianday strftime unixepoch extract age date_part date_trunc date_bin datetrunc
  date_add date_sub date_diff dateadd datediff datepart datename adddate subdate timediff timestampadd timestampdiff
  date_format time_format str_to_date to_char to_date to_number to_timestamp make_date make_interval make_timestamp
  from_unixtime unix_timestamp convert_tz timezone curdate curtime current_date current_time current_timestamp
  getdate getutcdate sysdate sysdatetime utc_timestamp clock_timestamp year quarter month week day hour minute second
  weekday yearweek dayname monthname dayofweek dayofmonth dayofyear last_day eomonth datefromparts time_to_sec

  unnest generate_series generate_subscripts cardinality array_length array_position array_append array_cat
  array_remove array_to_string array_to_json string_to_array row_to_json to_json to_jsonb json jsonb openjson
  json_agg json_array json_array_elements json_array_elements_text json_array_length json_arrayagg json_build_array
  json_build_object json_contains json_each json_each_text json_extract json_extract_path_text json_group_array
  json_group_object json_keys json_length json_object json_object_agg json_object_keys json_objectagg json_query
  json_set json_tree json_type json_typeof json_unquote json_valid json_value jsonb_agg jsonb_array_elements
  jsonb_array_elements_text jsonb_array_length jsonb_build_array jsonb_build_object jsonb_each jsonb_each_text
  jsonb_extract_path_text jsonb_object_agg jsonb_object_keys jsonb_path_exists jsonb_path_query jsonb_pretty
  jsonb_set jsonb_typeof

  uuid newid gen_random_uuid uuid_generate_v4 auth.uid auth.role auth.jwt last_insert_id last_insert_rowid changes
  currval version sqlite_version database schema user current_user current_database current_schema current_setting
  db_name object_id object_name schema_name format_type to_regclass obj_description col_description pg_size_pretty
  pg_database_size pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_column_size
  pg_get_constraintdef pg_get_expr pg_get_functiondef pg_get_function_arguments pg_get_indexdef pg_get_triggerdef
  pg_get_userbyid pg_get_viewdef pg_get_serial_sequence pg_table_is_visible pg_backend_pid pg_blocking_pids
  pg_is_in_recovery has_table_privilege has_schema_privilege pragma_table_info pragma_index_list
  pragma_foreign_key_list st_astext st_asgeojson st_distance st_dwithin st_contains st_intersects st_makepoint
  st_setsrid st_x st_y`);
