/** The banner of a signal that is firing or has regressed: how badly, since when and where, as its page says. */
import { ArrowRight } from "lucide-preact";
import type { VNode } from "preact";
import type { SignalDetail, TroubleSummary } from "../../../schemas/api/signals.js";
import { Stat } from "../../components/page.js";
import { signalHref } from "../../state/address.js";
import { counted, multiple, outOf, percent, share } from "../../text/numbers.js";
import { moment, withLocalTimes } from "../../text/times.js";
import { FATES, headlineOf, placeOf, startOf } from "../../text/trouble.js";
import { capitalised } from "../../text/words.js";

function Headline({ signal, trouble }: { signal: SignalDetail; trouble: TroubleSummary }): VNode | null {
  const { rate, matched = 0, evaluated = 0, usual } = headlineOf(trouble) ?? {};
  if (!rate || trouble.metric) return null;
  const users = trouble.users?.affected;
  return (
    <Stat
      name={trouble.type === "regressed" ? "Rate when it came back" : "Rate when it fired"}
      value={percent(rate.value)}
    >
      {outOf(matched, evaluated)} {signal.sampling < 1 && "sampled "}sessions
      {users ? `, ${counted(users, "user")}` : ""}
      {usual && rate.value > usual ? ` · ${multiple(rate.value / usual)} the usual ${percent(usual)}` : ""}
    </Stat>
  );
}

function Place({ trouble }: { trouble: TroubleSummary }): VNode {
  const { concentration: where, services, environments, metric } = trouble;
  const others = where?.rest.evaluated
    ? `${share(where.rest)} elsewhere`
    : where?.earlier && `${share(where.earlier)} before`;
  const figures = where && !metric && [share(where), others].filter(Boolean).join(", against ");
  return (
    <Stat name="Where" value={capitalised(placeOf(trouble) ?? "no release is named")}>
      {[figures, ...services, ...environments].filter(Boolean).join(" · ")}
    </Stat>
  );
}

export function Trouble({
  signal,
  evidenceHref,
}: {
  signal: SignalDetail;
  evidenceHref: string | undefined;
}): VNode | null {
  const { trouble } = signal;
  if (!trouble) return null;
  const since = trouble.evidence?.from ?? trouble.at;
  return (
    <section class={`trouble tone-${signal.firing ? "bad" : "warn"}`} aria-label="What is happening">
      <div class="stack">
        <dl class="stats">
          <Headline signal={signal} trouble={trouble} />
          <Stat name="Counted since" value={moment(since)}>
            {startOf(trouble)} · {FATES[trouble.delivery]}
          </Stat>
          <Place trouble={trouble} />
        </dl>
        <p>
          {withLocalTimes(trouble.reason)}
          {trouble.related.length > 0 && " The same cause may be behind "}
          {trouble.related.map(({ id, name }, place) => (
            <>
              {place > 0 && ", "}
              <a key={id} href={signalHref(id)}>
                {name}
              </a>
            </>
          ))}
        </p>
      </div>
      {evidenceHref && (
        <a class="button" href={evidenceHref}>
          Open the evidence <ArrowRight />
        </a>
      )}
    </section>
  );
}
