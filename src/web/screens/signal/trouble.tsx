import { ArrowRight } from "lucide-preact";
import type { VNode } from "preact";
import type { AlertState, SentPage } from "../../../schemas/api/alerts.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { Stat } from "../../components/page.js";
import { useQuery } from "../../state/api.js";
import { counted, multiple, outOf, percent, share } from "../../text/numbers.js";
import { ago, moment, withLocalTimes } from "../../text/times.js";
import { capitalised, sliceName } from "../../text/words.js";

interface Story {
  /** The figures are counted from here to now. */
  fromAt: string;
  since: { name: string; at: string; note: string };
  baselineRate: number | null;
  /** The page that announced it. */
  page: SentPage | undefined;
}

function storyOf(signal: SignalDetail, alert: AlertState | undefined, pages: SentPage[]): Story | null {
  const incident = signal.incidents.find(({ closedAt }) => closedAt === null);
  if (incident) {
    const page = pages.findLast(({ incidentId, evidence }) => incidentId === incident.id && evidence);
    const at = page?.evidence?.from ?? incident.openedAt;
    const note = `${ago(at, Date.now())}. The alert fired ${moment(incident.openedAt)}.`;
    const baselineRate = page?.evidence?.baselineRate ?? alert?.sensitivity.baselineRate ?? null;
    return { fromAt: at, since: { name: "Since", at, note: capitalised(note) }, baselineRate, page };
  }
  const relapse = signal.history.findLast(({ action }) => action === "regressed");
  if (signal.state !== "regressed" || !relapse) return null;
  const since = { name: "Regressed", at: relapse.at, note: withLocalTimes(relapse.note) };
  const page = pages.find(({ type }) => type === "regressed");
  return { fromAt: signal.resolution?.at ?? relapse.at, since, baselineRate: null, page };
}

interface TroubleProps {
  signal: SignalDetail;
  alert: AlertState | undefined;
  /** Newest first. */
  pages: SentPage[];
  evidenceHref: string | undefined;
}

/** How badly, since when and where, for a signal that is firing or has regressed. It ignores the chosen window. */
export function Trouble({ signal, alert, pages, evidenceHref }: TroubleProps): VNode | null {
  const story = storyOf(signal, alert, pages);
  const { data: lately } = useQuery("getSignal", story && { id: signal.id, since: story.fromAt });
  if (!story) return null;
  const { since, baselineRate, page } = story;
  const rate = lately?.rate?.value;
  // Once a bad release has all the traffic, only the page's comparison with earlier traffic can still name it.
  const where = lately?.concentration ?? page?.concentration;
  const rise = rate && baselineRate ? `, ${multiple(rate / baselineRate)} the usual ${percent(baselineRate)}` : "";
  return (
    <section class={`trouble tone-${signal.firing ? "bad" : "warn"}`} aria-label="What is happening">
      <dl class="stats">
        <Stat
          name={signal.firing ? "Rate since the rise" : "Rate since the resolve"}
          value={rate === undefined ? "–" : percent(rate)}
        >
          {lately && `${outOf(lately.sessions.matched, lately.sessions.evaluated)} sessions${rise}.`}
          {lately && lately.users.affected > 0 && ` ${counted(lately.users.affected, "user")}.`}
        </Stat>
        <Stat name={since.name} value={moment(since.at)}>
          {since.note}
        </Stat>
        <Stat name="Where" value={where ? capitalised(sliceName(where.by, where.key)) : lately ? "No one slice" : "–"}>
          {where
            ? `${share(where)}, against ${share(where.rest)} elsewhere${lately?.concentration ? "" : ", when it paged"}.`
            : lately && "No release, model or other label stands out."}
        </Stat>
      </dl>
      {evidenceHref && (
        <a class="button" href={evidenceHref}>
          Open the evidence <ArrowRight />
        </a>
      )}
    </section>
  );
}
