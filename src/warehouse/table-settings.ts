/** What the definitions of several tables share. Migrations use these, so a released one must not change. */
import { DAY_MS } from "../schemas/time.js";

// A merged part is synced, so the parts that it replaces need not stay on disk. Erasure relies on that.
export const DURABLE =
  "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 0";

// Each part adds a fixed cost to a read, and ordinary merges leave several. So a finished partition becomes one part.
export const SETTLED = "min_age_to_force_merge_seconds = 3600, min_age_to_force_merge_on_partition_only = 1";

// For a table that is read by its key. Each merge would otherwise count the distinct values of every column.
export const NO_STATISTICS = "auto_statistics_types = ''";

export const WEEK_MS = 7 * DAY_MS;
export const BY_WEEK = `intDiv(hourMs, ${WEEK_MS})`;
