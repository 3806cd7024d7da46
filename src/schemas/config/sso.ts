import { z } from "zod";
import { typedEnum } from "../signal.js";
import { AccessToken } from "./privacy.js";

const headerName = (fallback: string): z.ZodDefault<z.ZodString> =>
  z
    .string()
    .trim()
    .regex(/^[\w-]+$/, `expected the name of a header, such as ${fallback}`)
    .default(fallback);

const Scopes = z.array(typedEnum(["read", "write"]), "expected a list, such as [read, write]");

export const SsoSettings = z
  .strictObject({
    /** What the proxy sends to prove that a request came through it. */
    secret: AccessToken.shape.token,
    userHeader: headerName("X-Forwarded-Email"),
    groupsHeader: headerName("X-Forwarded-Groups"),
    /** For everyone whom the proxy lets in. */
    scopes: Scopes.default([]),
    /** More scopes, by the name of a group. */
    groups: z.record(z.string(), Scopes, "expected names of groups, each with its scopes").default({}),
  })
  .refine(({ scopes, groups }) => [scopes, ...Object.values(groups)].flat().length > 0, {
    error: "nobody could do anything: add scopes: [read] for everyone, or groups: { NAME: [read, write] }",
  });
export type SsoSettings = z.infer<typeof SsoSettings>;

export const ssoSettings = { sso: SsoSettings.optional() };
