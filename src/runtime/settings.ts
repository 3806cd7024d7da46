import { existsSync } from "node:fs";
import { RE2JS } from "re2js";
import { Config } from "../schemas/config/index.js";
import { InputError, messageOf } from "../schemas/errors.js";
import { readText } from "./text-file.js";
import { parseYaml, type YamlFile } from "./yaml-file.js";

const DEFAULT_CONFIG_FILE = "signals.yaml";

type Environment = Record<string, string | undefined>;

/** Done after parsing, so that a secret's characters can never change the file's structure. */
function substitute(value: unknown, path: PropertyKey[], yaml: YamlFile, env: Environment): unknown {
  if (typeof value === "string") {
    return value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
      const found = env[name] || fallback;
      if (found === undefined) throw yaml.problem(path, `the environment variable ${name} is not set`);
      return found;
    });
  }
  if (Array.isArray(value)) return value.map((item, index) => substitute(item, [...path, index], yaml, env));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, substitute(item, [...path, key], yaml, env)]),
  );
}

function checkPatterns({ redaction }: Config, yaml: YamlFile): void {
  for (const [index, pattern] of redaction.patterns.entries()) {
    try {
      RE2JS.compile(pattern);
    } catch (error) {
      const help = /\(\?<?[=!]/.test(pattern) ? " RE2 has no lookaround: put the part to replace in a group." : "";
      throw yaml.problem(["redaction", "patterns", index], `this is not an RE2 pattern (${messageOf(error)}).${help}`);
    }
  }
}

export interface LoadConfigOptions {
  /** Without it, `./signals.yaml` is read if it exists. */
  file?: string | undefined;
  /** Read only these keys, so that a CI job needs none of the server's other secrets. */
  only?: (keyof Config)[];
  env?: Environment;
}

export function loadConfig({ file, only, env = process.env }: LoadConfigOptions = {}): Config {
  if (file === undefined && !existsSync(DEFAULT_CONFIG_FILE)) {
    // Passing over it would silently drop its tokens and its redaction.
    if (existsSync("signals.yml"))
      throw new InputError("Rename signals.yml to signals.yaml, or name it with --config.");
    return Config.parse({});
  }
  const path = file ?? DEFAULT_CONFIG_FILE;
  const yaml = parseYaml(readText(path), path);
  const wanted = only
    ? Object.fromEntries(Object.entries(yaml.value ?? {}).filter(([key]) => only.some((name) => name === key)))
    : yaml.value;
  const config = yaml.check(Config, substitute(wanted, [], yaml, env));
  for (const [owner, names] of Object.entries(config.owners)) {
    const unknown = names.find((name) => !Object.hasOwn(config.channels, name));
    if (unknown) throw yaml.problem(["owners", owner], `there is no channel "${unknown}" under channels`);
  }
  checkPatterns(config, yaml);
  return config;
}
