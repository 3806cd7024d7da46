import { z } from "zod";

// Zod otherwise probes for `new Function` as each schema is built, which the content security policy reports.
z.config({ jitless: true });
