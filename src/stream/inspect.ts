/** Asks Kafka whether a role could do its work. It creates no topic, and writes only records that hold nothing. */
import kafkajs, { type Admin } from "kafkajs";
import { encodeChanges } from "../schemas/changes.js";
import type { KafkaSettings } from "../schemas/config/cluster.js";
import { RECORD_FORMAT } from "../schemas/records.js";
import { createKafka, errorTypeOf, type StreamOptions } from "./kafka.js";
import { createLink } from "./link.js";
import { changesGroup, changesTopic, topicsOf } from "./topics.js";

export interface TopicFacts {
  name: string;
  /** Unseen: it does not exist, or the user may not describe it. */
  state: "exists" | "creatable" | "unseen";
  partitions: number;
  replicas: number;
  /** Undefined when it was not tried. */
  mayWrite: boolean | undefined;
  /** Empty when the user may not read them. */
  configs: Map<string, string>;
}

export interface KafkaFacts {
  brokers: number;
  topics: TopicFacts[];
  refusedGroups: string[];
}

const isRefusal = (error: unknown): boolean => errorTypeOf(error).endsWith("AUTHORIZATION_FAILED");

const unlessRefused = <Result>(work: Promise<Result>): Promise<Result | undefined> =>
  work.catch((error: unknown) => (isRefusal(error) ? undefined : Promise.reject(error)));

function emptyRecordOf(settings: KafkaSettings, topic: string): string | undefined {
  const batch = { format: RECORD_FORMAT, receivedAtMs: Date.now(), rejected: {}, spans: [], logs: [], messages: [] };
  if (topic === settings.topic) return JSON.stringify(batch);
  return topic === changesTopic(settings) ? encodeChanges({ changes: [] }) : undefined;
}

async function readConfigs(admin: Admin, name: string): Promise<Map<string, string>> {
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name }];
  const reply = await unlessRefused(admin.describeConfigs({ resources, includeSynonyms: false }));
  return new Map(reply?.resources[0]?.configEntries.map(({ configName, configValue }) => [configName, configValue]));
}

/** A collector needs only the topic of records. Every other role needs all the topics, and the groups. */
export async function inspectKafka(
  options: StreamOptions,
  { isCollectorOnly }: { isCollectorOnly: boolean },
): Promise<KafkaFacts> {
  const { settings } = options;
  let lastError = "";
  const kafka = createKafka(options, (message) => {
    lastError = message;
  });
  const admin = createLink(() => kafka.admin());
  const producer = createLink(() =>
    kafka.producer({ allowAutoTopicCreation: false, createPartitioner: kafkajs.Partitioners.DefaultPartitioner }),
  );

  /** The client reports a refused group as a missing coordinator, which a new broker has too. Only its log differs. */
  async function mayUse(groupId: string): Promise<boolean> {
    lastError = "";
    try {
      await admin.use((client) => client.fetchOffsets({ groupId }));
      return true;
    } catch (error) {
      if (isRefusal(error) || /authorization failed/i.test(lastError)) return false;
      if (/coordinator is (not available|loading)/i.test(lastError)) return true;
      throw error;
    }
  }

  try {
    const [{ brokers }, existing] = await admin.use(
      async (client) => [await client.describeCluster(), await client.listTopics()] as const,
    );
    const topics: TopicFacts[] = [];
    for (const wanted of topicsOf(settings, brokers.length).slice(0, isCollectorOnly ? 1 : undefined)) {
      const name = wanted.topic;
      if (!existing.includes(name)) {
        const trial = admin.use((client) =>
          client.createTopics({ topics: [wanted], validateOnly: true, waitForLeaders: false }),
        );
        const state = (await unlessRefused(trial)) === undefined ? "unseen" : "creatable";
        topics.push({ name, state, partitions: 0, replicas: 0, mayWrite: undefined, configs: new Map() });
        continue;
      }
      const { partitions = [] } =
        (await admin.use((client) => client.fetchTopicMetadata({ topics: [name] }))).topics[0] ?? {};
      const value = emptyRecordOf(settings, name);
      const written =
        value && (await unlessRefused(producer.use((client) => client.send({ topic: name, messages: [{ value }] }))));
      topics.push({
        name,
        state: "exists",
        partitions: partitions.length,
        replicas: Math.min(...partitions.map(({ replicas }) => replicas.length)),
        mayWrite: value === undefined ? undefined : Boolean(written),
        configs: await admin.use((client) => readConfigs(client, name)),
      });
    }
    const groups = isCollectorOnly ? [] : [settings.group, changesGroup(settings), `${settings.group}.redrive`];
    const refusedGroups: string[] = [];
    for (const groupId of groups) if (!(await mayUse(groupId))) refusedGroups.push(groupId);
    return { brokers: brokers.length, topics, refusedGroups };
  } finally {
    await Promise.all([admin.close(), producer.close()]);
  }
}
