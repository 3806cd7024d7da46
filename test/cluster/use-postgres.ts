/** Points the signal store's own tests at PostgreSQL. */
import { inject } from "vitest";

process.env.SIGNALS_TEST_POSTGRES_URL = inject("servers").postgres.url;
