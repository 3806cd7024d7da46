/** Checks the channels and the judge. Nobody is paged. */
import { once } from "node:events";
import { connect, isIP } from "node:net";
import { connect as connectTls } from "node:tls";
import { createEndpoint } from "../../detectors/judge/endpoint.js";
import { createQuestioner } from "../../detectors/judge/question.js";
import type { Channel } from "../../schemas/config/channels.js";
import type { JudgeSettings } from "../../schemas/config/judge.js";
import { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { SECOND_MS } from "../../schemas/time.js";
import { type Check, check, type Finding, failed, ok, warning } from "./check.js";

const CONNECT_TIMEOUT_MS = 5 * SECOND_MS;

/** It connects, and checks the certificate, and sends nothing. */
async function reach(address: string): Promise<string> {
  const { protocol, hostname, host, port } = new URL(address);
  const name = hostname.replace(/^\[|\]$/g, "");
  const isSecure = protocol === "https:";
  const target = { host: name, port: Number(port || (isSecure ? 443 : 80)) };
  const socket = isSecure ? connectTls({ ...target, servername: isIP(name) ? undefined : name }) : connect(target);
  socket.setTimeout(CONNECT_TIMEOUT_MS, () => socket.destroy(new Error(`${host} did not answer in 5 s`)));
  await once(socket, isSecure ? "secureConnect" : "connect").finally(() => socket.destroy());
  return host;
}

export function checkChannel(name: string, channel: Channel): Promise<Check> {
  const { slack, pagerduty, webhook, dispatch } = channel;
  const url = (slack ?? pagerduty ?? webhook ?? dispatch?.webhook)?.url;
  async function look(): Promise<Finding> {
    if (!url) return ok("It runs a command, which is not tried here.");
    const host = await reach(url);
    if (pagerduty && pagerduty.routingKey.length !== 32) {
      return failed("A routing key has 32 characters. Copy the integration key of an Events API v2 integration.");
    }
    return ok(`${host} can be reached. To send a page: signals notify --test`);
  }
  return check(`Channel ${name}`, look, "Check its url, and the firewall.");
}

const SAMPLE = {
  messages: [
    { role: "user", text: "Hello." },
    { role: "assistant", text: "Hello. How can I help?" },
  ],
};

/** Asks each model that a signal names one short question, which costs a few hundred tokens. */
export async function checkJudges(settings: JudgeSettings | undefined, signals: SignalDefinition[]): Promise<Check[]> {
  const judges = new Map(
    signals.flatMap(({ detector }) => (detector?.judge ? [[detector.judge.model, detector.judge] as const] : [])),
  );
  if (!settings) {
    return judges.size
      ? [{ name: "Judge", ...failed("A signal has a judge. Add judge.apiKey or judge.baseUrl to signals.yaml.") }]
      : [];
  }
  if (!judges.size) {
    const look = async (): Promise<Finding> =>
      ok(`${await reach(settings.baseUrl)} can be reached. No signal here names a model to ask.`);
    return [await check("Judge", look, "Check judge.baseUrl.")];
  }
  const ask = createEndpoint(settings);
  const askOne = ([model, judge]: [string, Parameters<typeof createQuestioner>[0]]): Promise<Check> =>
    check(`Judge ${model}`, async () => {
      const reply = await ask(createQuestioner(judge, [], settings)(Session.parse(SAMPLE)));
      if ("failure" in reply) return failed(reply.failure.problem);
      return reply.answer.status === "error"
        ? warning(`It answers, but gives no verdict: ${reply.answer.reason}`)
        : ok("It gives a verdict.");
    });
  return Promise.all([...judges].map(askOne));
}
