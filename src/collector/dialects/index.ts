import type { Dialect } from "./dialect.js";
import { genAi } from "./genai.js";
import { genkit } from "./genkit.js";
import { googleAdk } from "./google-adk.js";
import { haystack } from "./haystack.js";
import { langfuse } from "./langfuse.js";
import { langSmith } from "./langsmith.js";
import { logfire } from "./logfire.js";
import { mastra } from "./mastra.js";
import { mlflow } from "./mlflow.js";
import { openInference } from "./openinference.js";
import { openLlmetry } from "./openllmetry.js";
import { vercelAi } from "./vercel-ai.js";

/**
 * A span is counted under the first dialect that it speaks, which also decides its kind. Where several have a key
 * for one field, the standard's wins.
 */
export const LIBRARY_DIALECTS: Dialect[] = [
  vercelAi,
  mastra,
  openInference,
  openLlmetry,
  langSmith,
  googleAdk,
  langfuse,
  logfire,
  mlflow,
  genkit,
  haystack,
];
export const STANDARD_DIALECT: Dialect = genAi;
