/** The banner of a signal that is firing or has regressed: how badly, since when and where. */
import { ArrowRight } from "lucide-preact";
import type { VNode } from "preact";
import type { AlertState, Incident, SentPage } from "../../../schemas/api/alerts.js";
import type { HistoryEntry, SignalDetail } from "../../../schemas/api/signals.js";
import { Stat } from "../../components/page.js";
import { useQuery } from "../../state/api.js";
import { counted, multiple, outOf, percent, share } from "../../text/numbers.js";
import { ago, moment, withLocalTimes } from "../../text/times.js";
import { capitalised, sliceName } from "../../text/words.js";

const NAMED_RELEASES = 3;

interface Sources {
  signal: SignalDetail;
  alert: AlertState | undefined;
  /** Newest first, or undefined until they are loaded. */
  pages: SentPage[] | undefined;
}

function Rise({ signal, alert, pages, incident }: Sources & { incident: Omit<Incident, "reason"> }): VNode {
  const page = pages?.find(({ incidentId, evidence }) => incidentId === incident.id && evidence);
  const since = page?.evidence?.from ?? incident.openedAt;
  const query = useQuery("getSignal", pages ? { id: signal.id, since } : null);
  const lately = query.loading ? undefined : query.data;
  const counts = lately?.sessions ?? page?.evidence;
  const rate = counts?.evaluated ? counts.matched / counts.evaluated : undefined;
  const usual = page?.evidence?.baselineRate ?? alert?.sensitivity.baselineRate;
  const ceiling = signal.file.alert.above;
  // The page's comes first, since only it allows for slices that always fail more often.
  const leads = [
    [page?.concentration, "when it paged"],
    [lately?.concentration, "since the rise"],
    [signal.concentration, "in the chosen window"],
  ] as const;
  const [where, when] = leads.find(([concentration]) => concentration) ?? [];
  return (
    <dl class="stats">
      <Stat name="Rate since the rise" value={rate === undefined ? "–" : percent(rate)}>
        {counts && `${outOf(counts.matched, counts.evaluated)} ${signal.sampling < 1 ? "sampled " : ""}sessions`}
        {lately && lately.users.affected > 0 && `, ${counted(lately.users.affected, "user")}`}
        {rate && usual && rate > usual ? ` · ${multiple(rate / usual)} the usual ${percent(usual)}` : ""}
        {rate && ceiling && rate > ceiling ? ` · Above the ceiling of ${percent(ceiling)}` : ""}
      </Stat>
      <Stat name="Since" value={moment(since)}>
        {capitalised(ago(since, Date.now()))} · The alert fired {moment(incident.openedAt)}
      </Stat>
      <Stat name="Where" value={where ? capitalised(sliceName(where.by, where.key)) : lately ? "Spread out" : "–"}>
        {where
          ? `${share(where)} ${when}, against ${share(where.rest)} elsewhere`
          : lately && "No release, model or other label stands out"}
      </Stat>
    </dl>
  );
}

/** Releases older than the fix were never fixed, so their matches are no part of the regression. */
function Relapse({ signal: { id, resolution }, entry }: { signal: SignalDetail; entry: HistoryEntry }): VNode {
  const { data: comparison } = useQuery("compareSignal", { id });
  const { data: lately } = useQuery("getSignal", { id, since: resolution?.at ?? entry.at });
  const hasFix = (key: string): boolean =>
    !resolution?.release ||
    key === resolution.release ||
    Boolean(lately?.releases.some(({ release }) => release === key));
  const releases = lately?.slices.filter(({ key, matched }) => matched > 0 && key !== null && hasFix(key)) ?? [];
  const worst = releases.sort((a, b) => b.matched - a.matched).slice(0, NAMED_RELEASES);
  const after = comparison?.after;
  return (
    <dl class="stats">
      <Stat name="Rate since the fix" value={after?.rate ? percent(after.rate.value) : "–"}>
        {after && `${outOf(after.matched, after.evaluated)} sessions · It was ${share(comparison.before)} before`}
      </Stat>
      <Stat name="Regressed" value={moment(entry.at)}>
        {withLocalTimes(entry.note)}
      </Stat>
      <Stat name="Where" value={worst[0] ? `Release ${worst.map(({ key }) => key).join(", ")}` : "–"}>
        {worst.map((slice) => `${share(slice)} on ${slice.key}`).join(", ")}
      </Stat>
    </dl>
  );
}

export function Trouble({ evidenceHref, ...sources }: Sources & { evidenceHref: string | undefined }): VNode | null {
  const { signal } = sources;
  const incident = signal.incidents.find(({ closedAt }) => closedAt === null);
  const relapse = signal.state === "regressed" && signal.history.findLast(({ action }) => action === "regressed");
  if (!incident && !relapse) return null;
  return (
    <section class={`trouble tone-${incident ? "bad" : "warn"}`} aria-label="What is happening">
      {incident ? <Rise {...sources} incident={incident} /> : relapse && <Relapse signal={signal} entry={relapse} />}
      {evidenceHref && (
        <a class="button" href={evidenceHref}>
          Open the evidence <ArrowRight />
        </a>
      )}
    </section>
  );
}
