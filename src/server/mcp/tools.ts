import { resolve } from "node:path";
import type { z } from "zod";
import { untrustedBlock } from "../../alerts/dispatch/untrusted.js";
import type { Client } from "../../client/client.js";
import { mergeIntoDataset } from "../../regression/dataset.js";
import { datasetFileOf } from "../../regression/paths.js";
import { parseYaml } from "../../runtime/yaml-file.js";
import { type RouteName, type RouteReply, routes } from "../../schemas/api/index.js";
import type { Route } from "../../schemas/api/route.js";
import type { SignalSummary } from "../../schemas/api/signals.js";
import { InputError } from "../../schemas/errors.js";
import { detectorKindOf, SignalDefinition } from "../../schemas/signal.js";
import { pageOfSession, SessionPageInput } from "./session-page.js";

export interface Tool {
  name: string;
  description: string;
  input: z.ZodObject;
  writes: boolean;
  /** `input` has been checked against the schema. */
  run(api: Client, input: Record<string, unknown>): Promise<string>;
}

/** A route as a tool. Any reply can hold text from traffic, if only a release's name. */
function fromRoute<Name extends RouteName>(
  routeName: Name,
  view: (reply: RouteReply<Name>) => string = (reply) => untrustedBlock([reply]),
): Tool {
  const route: Route = routes[routeName];
  return {
    name: routeName.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
    description: `${route.summary}.`,
    input: route.input,
    writes: route.scope !== "read",
    run: async (api, input) => view(await Reflect.apply(api[routeName], api, [input])),
  };
}

/** A chart's points would fill a model's context and tell it little. */
const withoutSeries = ({ series, ...signal }: SignalSummary): object => signal;

const changed = ({ id, state, owner, mutedUntil }: SignalSummary): string =>
  JSON.stringify({ id, state, owner, mutedUntil });

function saveCases({ signal, cases, skipped }: RouteReply<"promoteCases">): string {
  const file = resolve(datasetFileOf(signal));
  return untrustedBlock([{ file, ...mergeIntoDataset(file, cases), skipped }]);
}

function previewTool(mayWrite: boolean): Tool {
  const input = routes.previewSignal.input.pick({ since: true, environment: true, service: true, limit: true }).extend({
    yaml: routes.previewSignal.input.shape.yaml.unwrap().describe("The text of a signal file"),
  });
  return {
    name: "preview_signal",
    description:
      "Run an unsaved signal file on the newest stored sessions, and compare it with the live version. It needs id, " +
      "name, definition and detector.rule, a CEL expression over the session's fields that gives true or a list of " +
      'steps, such as toolCalls.filter(t, t.name == "refund" && t.failed). Lists: messages (role, text), toolCalls ' +
      "(name, arguments, result, failed, error) and modelCalls (output, finishReason, failed), each with seq, turn " +
      'and thread ("main", "agent" for a sub-agent, or "side" for a guardrail or a title). messages is the main thread.',
    input,
    writes: false,
    async run(api, given) {
      const request = input.parse(given);
      const file = parseYaml(request.yaml, "yaml");
      if (!mayWrite && detectorKindOf(file.check(SignalDefinition, file.value)) === "judge") {
        throw new InputError("A judge's preview costs money, so it needs `signals mcp --allow-write`.");
      }
      return untrustedBlock([await api.previewSignal(request)]);
    },
  };
}

/** Labels are people's answers, erasure cannot be undone, and a dispatch starts another agent: none is a tool. */
export function toolsFor(mayWrite: boolean): Tool[] {
  const tools: Tool[] = [
    fromRoute("listSignals", ({ signals }) => untrustedBlock(signals.map(withoutSeries))),
    fromRoute("getSignal", (signal) => untrustedBlock([withoutSeries(signal)])),
    fromRoute("getBrief", ({ text }) => text),
    fromRoute("listOccurrences"),
    { ...fromRoute("listSessions"), input: routes.listSessions.input.omit({ format: true }) },
    {
      name: "get_session",
      description: "One conversation as a detector sees it: its fields, then its steps in order, a page at a time.",
      input: SessionPageInput,
      writes: false,
      async run(api, given) {
        const { id, ...page } = SessionPageInput.parse(given);
        return untrustedBlock(pageOfSession(await api.getSession({ id }), page));
      },
    },
    fromRoute("compareSignal"),
    fromRoute("listReleases", ({ services }) =>
      untrustedBlock(services.map((one) => ({ ...one, releases: one.releases.map(({ points, ...rest }) => rest) }))),
    ),
    fromRoute("getCanary"),
    previewTool(mayWrite),
    fromRoute("discover"),
    fromRoute("getStatus"),
    {
      ...fromRoute("promoteCases", saveCases),
      description: `${routes.promoteCases.summary}, and merge it into datasets/ID.jsonl, ready for \`signals replay\`.`,
    },
    fromRoute("resolveSignal", changed),
    fromRoute("ignoreSignal", changed),
    fromRoute("reopenSignal", changed),
    fromRoute("assignSignal", changed),
    fromRoute("muteSignal", changed),
  ];
  return tools.filter(({ writes }) => mayWrite || !writes);
}
