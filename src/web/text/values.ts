export function asText(value: unknown, indent = 2): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? "");
}
