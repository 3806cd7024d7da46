/** How this user starts the command, for lines that they will paste. */
export function invocation(): string {
  // With nothing installed, `npx signals` would fetch an unrelated package of that name.
  if (/[\\/]_npx[\\/]/.test(import.meta.url)) return "npx llm-signals";
  return process.env.npm_command ? "npx signals" : "signals";
}
