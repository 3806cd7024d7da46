/** Images, sound and files are never stored. A marker with their kind and size stands in for them. */
import type { Json } from "../../schemas/records.js";
import { isObject, type JsonObject, stringOf } from "../json.js";

const MEDIA_TYPE =
  /^(?:blob|uri|binary|media|(?:input_|output_)?(image|audio|video|file|document)(?:[_-](?:url|data))?)$/;
/** Gemini, Bedrock, Genkit and Haystack name a part by its key. */
const MEDIA_KEYS = [
  "inlineData",
  "inline_data",
  "fileData",
  "file_data",
  "image",
  "document",
  "video",
  "media",
  "file",
];
const NOTE_KEY = /^(?:type$|cache|thought)|meta/i;
const MIME_KEY = /^(?:mime|media|content)_?type$/i;
const PAYLOAD_KEY = /^(?:data|blob|bytes|content|base64\w*|file_?data|b64_json)$/i;
const BASE64 = /^[A-Za-z0-9+/_-]+={0,2}$/;
const DATA_URL = /^data:([\w.+-]+\/[\w.+-]+)[^,]{0,100};base64,/;

/** How the common formats begin, in base64. */
const SIGNATURES = new Map([
  ["iVBORw0KGgo", "image/png"],
  ["/9j/", "image/jpeg"],
  ["R0lGOD", "image/gif"],
  ["JVBERi0", "application/pdf"],
  ["UklGR", "file"],
]);
const ENCODED_FILE = new RegExp(
  `(?:data:([\\w.+-]{1,50}/[\\w.+-]{1,100});base64,|(?<![\\w+/])(?=(${[...SIGNATURES.keys()].join("|")})[A-Za-z0-9+/]{60}))([A-Za-z0-9+/]+={0,2})`,
  "g",
);

/** Much quicker to look for, and nearly always absent. */
const SIGN_OF_FILE = new RegExp([";base64,", ...SIGNATURES.keys()].join("|"));

interface Found {
  mime?: string | undefined;
  bytes?: number;
}

function search(value: Json, key: string, found: Found): Found {
  if (isObject(value)) for (const name in value) search(value[name] ?? null, name, found);
  if (typeof value !== "string") return found;
  const url = DATA_URL.exec(value);
  if (url) {
    found.mime ??= url[1];
    found.bytes = Buffer.byteLength(value.slice(url[0].length), "base64");
  } else if (MIME_KEY.test(key)) found.mime ??= value.slice(0, 100);
  else if (PAYLOAD_KEY.test(key) && BASE64.test(value)) found.bytes = Buffer.byteLength(value, "base64");
  return found;
}

function kindOf(part: JsonObject): string | undefined {
  const typed = MEDIA_TYPE.exec(stringOf(part.type) ?? "");
  if (typed) return stringOf(part.modality) ?? typed[1] ?? "file";
  if (part.type === "resource" && isObject(part.resource) && part.resource.blob) return "file";
  const key = MEDIA_KEYS.find((name) => isObject(part[name]));
  if (!key) return undefined;
  const isOnlyKey = Object.entries(part).every(
    ([name, value]) => name === key || value === null || NOTE_KEY.test(name),
  );
  return isOnlyKey ? (/^(?:image|document|video)$/.test(key) ? key : "file") : undefined;
}

/** Such as "image/png, 48213 bytes". Media behind a link has no size. Undefined if the part is no media. */
export function describeMedia(part: JsonObject): string | undefined {
  const kind = kindOf(part);
  if (!kind) return undefined;
  const { mime = kind, bytes } = search(part, "", {});
  return bytes === undefined ? mime : `${mime}, ${bytes} bytes`;
}

export const markerOf = (description: string): string => `[${description}]`;

export function textWithoutMedia(text: string): string {
  if (!SIGN_OF_FILE.test(text)) return text;
  return text.replace(ENCODED_FILE, (_, mime: string | undefined, signature: string, data: string) =>
    markerOf(`${mime ?? SIGNATURES.get(signature)}, ${Buffer.byteLength(data, "base64")} bytes`),
  );
}

/** A tool's own record may well have `type: "file"`, so a block counts only if it has a media type and its bytes. */
function isMediaBlock(value: JsonObject): boolean {
  if (!kindOf(value)) return false;
  const { mime, bytes } = search(value, "", {});
  return bytes !== undefined && (mime !== undefined || bytes >= 256);
}

/** For the arguments and results of tools. A block of media becomes a block of text. What has none is not copied. */
export function withoutMedia(value: Json): Json {
  if (typeof value === "string") return textWithoutMedia(value);
  if (Array.isArray(value)) {
    const items = value.map(withoutMedia);
    return items.some((item, index) => item !== value[index]) ? items : value;
  }
  if (!isObject(value)) return value;
  if (isMediaBlock(value)) return { type: "text", text: markerOf(describeMedia(value) ?? "") };
  let result = value;
  for (const key in value) {
    const item = value[key] ?? null;
    const cleaned = withoutMedia(item);
    if (cleaned !== item)
      result = Object.defineProperty(result === value ? { ...value } : result, key, { value: cleaned });
  }
  return result;
}
