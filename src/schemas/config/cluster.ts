import { z } from "zod";
import { Duration } from "../time.js";

export const ROLES = ["collector", "detector", "alerts", "api"] as const;
export type Role = (typeof ROLES)[number];

/** `${NAME}` always gives text, so numbers and switches accept text too. */
const wholeNumber = (min: number, max: number): z.ZodCoercedNumber => z.coerce.number().int().min(min).max(max);

const path = z.string().min(1).optional();
const TlsFiles = z
  .strictObject({ caFile: path, certFile: path, keyFile: path })
  .refine((files) => !files.certFile === !files.keyFile, "certFile and keyFile must be set together");
export type TlsFiles = z.infer<typeof TlsFiles>;

const Tls = z.union([z.boolean(), z.stringbool(), TlsFiles], {
  error: "expected true, false, or any of the keys caFile, certFile and keyFile",
});

const BROKER_HELP = "expected host:port, such as kafka:9092";
const Brokers = z.preprocess(
  (value) => (typeof value === "string" ? value.split(",") : value),
  z
    .array(
      z
        .string(BROKER_HELP)
        .trim()
        .regex(/^[^\s:/,]+:\d{1,5}$/, BROKER_HELP),
    )
    .min(1),
);

const KafkaName = z.string().regex(/^[\w.-]{1,200}$/, "expected letters, digits, dots, dashes and underscores");

const lowerCased = (sasl: unknown): unknown =>
  typeof sasl === "object" && sasl && "mechanism" in sasl
    ? { ...sasl, mechanism: String(sasl.mechanism).toLowerCase() }
    : sasl;

const Sasl = z.preprocess(
  lowerCased,
  z.discriminatedUnion("mechanism", [
    z.strictObject({
      mechanism: z.enum(["plain", "scram-sha-256", "scram-sha-512"]),
      username: z.string().min(1),
      password: z.string().min(1),
    }),
    z
      .strictObject({
        mechanism: z.literal("oauthbearer"),
        /** Tokens expire, so the file is read, or the program run, for each new connection. */
        tokenFile: path,
        tokenCommand: z.array(z.string(), "write the program and its arguments as a list").min(1).optional(),
      })
      .refine((sasl) => !sasl.tokenFile !== !sasl.tokenCommand, "give one of tokenFile and tokenCommand"),
  ]),
);

export const KafkaSettings = z.strictObject({
  brokers: Brokers,
  tls: Tls.optional(),
  sasl: Sasl.optional(),
  /** Changed sessions go to the topic of this name plus `.sessions`, and dead letters to the one plus `.dead`. */
  topic: KafkaName.default("signals.records"),
  group: KafkaName.default("signals.detectors"),
  /** These three apply only when a topic does not exist yet. */
  partitions: wholeNumber(1, 1000).default(12),
  replicationFactor: wholeNumber(1, 9).optional(),
  retention: Duration.default("3d"),
  /** Before compression. The default fits under a broker's default limit of 1,048,588 bytes. */
  maxRecordBytes: wholeNumber(100_000, 32_000_000).default(1_000_000),
  /** How long a silent worker keeps its partitions. */
  sessionTimeout: Duration.default("30s"),
});
export type KafkaSettings = z.infer<typeof KafkaSettings>;

export const DEFAULT_DATABASE = "signals";

export const ClickHouseSettings = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: "expected the HTTP address, such as http://clickhouse:8123" }),
  database: z
    .string()
    .regex(/^[A-Za-z_]\w{0,199}$/, "expected letters, digits and underscores")
    .default(DEFAULT_DATABASE),
  username: z.string().optional(),
  password: z.string().optional(),
  /** An `https` address turns TLS on. This names a private authority or a client certificate. */
  tls: TlsFiles.optional(),
  timeout: Duration.default("60s"),
});
export type ClickHouseSettings = z.infer<typeof ClickHouseSettings>;

export const PostgresSettings = z.strictObject({
  url: z.url({ protocol: /^postgres(ql)?$/, error: "expected an address such as postgres://user@host:5432/signals" }),
  /** Apart from the address, where it would need percent-encoding. */
  password: z.string().optional(),
  tls: Tls.optional(),
  poolSize: wholeNumber(2, 200).default(10),
  timeout: Duration.default("60s"),
  /** How long a frozen process may hold its rows before the server ends its transaction. */
  idleTransactionTimeout: Duration.default("15s"),
});
export type PostgresSettings = z.infer<typeof PostgresSettings>;

export const clusterSettings = {
  kafka: KafkaSettings.optional(),
  clickhouse: ClickHouseSettings.optional(),
  postgres: PostgresSettings.optional(),
};
