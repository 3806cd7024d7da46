import type { KafkaSettings } from "../../schemas/config/cluster.js";
import { inspectKafka, type KafkaFacts, type TopicFacts } from "../../stream/inspect.js";
import type { StreamOptions } from "../../stream/kafka.js";
import { recordLimitOf } from "../../stream/topics.js";
import { counted } from "../../text/figures.js";
import { type Check, check, type Finding, failed, ok, warning } from "./check.js";

function allow({ sasl }: KafkaSettings, rest: string): string {
  return `kafka-acls.sh --add --allow-principal User:${sasl && "username" in sasl ? sasl.username : "NAME"} ${rest}`;
}

function judgeTopic(settings: KafkaSettings, topic: TopicFacts, brokers: number): Finding {
  const { name, state, partitions, replicas, configs, mayWrite } = topic;
  const alter = (config: string): string => `Run: kafka-configs.sh --alter --topic ${name} --add-config ${config}`;
  if (state === "creatable") return ok("It will be created at the first start.");
  if (state === "unseen") {
    const grant = allow(settings, `--operation Read --operation Write --topic ${name}`);
    return failed(
      `It does not exist and may not be created, or the user has no right on it. Create it, and run: ${grant}`,
    );
  }
  if (mayWrite === false)
    return failed(`The user may not write to it. Run: ${allow(settings, `--operation Write --topic ${name}`)}`);
  if (Number(configs.get("max.message.bytes") ?? Infinity) < recordLimitOf(settings)) {
    return failed(`It would refuse large records. ${alter(`max.message.bytes=${recordLimitOf(settings)}`)}`);
  }
  if (configs.get("cleanup.policy")?.includes("compact"))
    return failed(`It is compacted. ${alter("cleanup.policy=delete")}`);
  if (/snappy|lz4|zstd/.test(configs.get("compression.type") ?? "")) {
    return failed(
      `The broker would recompress records with a codec that workers cannot read. ${alter("compression.type=producer")}`,
    );
  }
  const shape = `${counted(partitions, "partition")}, ${counted(replicas, "replica")}.`;
  if (replicas > 1 || brokers === 1) return ok(shape);
  return warning(
    `${shape} The loss of one broker would lose accepted spans. Add replicas with kafka-reassign-partitions.sh.`,
  );
}

export async function checkKafka(options: StreamOptions, isCollectorOnly: boolean): Promise<Check[]> {
  const { settings } = options;
  const found: KafkaFacts[] = [];
  const look = async (): Promise<Finding> => {
    found.push(await inspectKafka(options, { isCollectorOnly }));
    return ok(`${counted(found[0]?.brokers ?? 0, "broker")}.`);
  };
  const cluster = await check("Kafka", look, "Check kafka.brokers, kafka.tls and kafka.sasl.");
  const [facts] = found;
  if (!facts) return [cluster];
  const grant = allow(settings, `--operation Read --group ${settings.group} --resource-pattern-type prefixed`);
  const groups = facts.refusedGroups.length
    ? failed(`The user may not use ${facts.refusedGroups.join(", ")}. Run: ${grant}`)
    : ok("The user may use them.");
  return [
    cluster,
    ...facts.topics.map((topic) => ({ name: `Topic ${topic.name}`, ...judgeTopic(settings, topic, facts.brokers) })),
    ...(isCollectorOnly ? [] : [{ name: "Kafka groups", ...groups }]),
  ];
}
