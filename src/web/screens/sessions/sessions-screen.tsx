import { Download, Plus, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { Sentence } from "../../components/code.js";
import { Card, PageHead } from "../../components/page.js";
import { Empty, FailureNotice, Skeleton, Warning } from "../../components/states.js";
import { useMayWrite } from "../../state/access.js";
import { hereWith, screenHref } from "../../state/address.js";
import { useTask } from "../../state/api.js";
import { focusRow, useKeys } from "../../state/keys.js";
import { count, counted, outOf } from "../../text/numbers.js";
import { downloadCsv } from "./download.js";
import { type Filters, type Search, useFilters, useSearch } from "./search.js";
import { SearchForm } from "./search-form.js";
import { SessionRows } from "./session-rows.js";

/** A CEL search reads every session in turn, so it shows how far it has come. */
function Progress({ search: { progress, isRunning, hasMore, stop, more } }: { search: Search }): VNode {
  const read = progress ? `Read ${outOf(progress.read, progress.total)} sessions` : "Nothing read yet";
  return (
    <div class="card-body stack">
      <div class="progress-row">
        <span role="status">{isRunning ? `${read}…` : hasMore ? `${read}. Stopped.` : `${read}.`}</span>
        <progress value={progress?.read ?? 0} max={progress?.total || 1} aria-label="Sessions read" />
        {(isRunning || hasMore) && (
          <button type="button" class="button" onClick={isRunning ? stop : more}>
            {isRunning ? "Stop" : "Go on"}
          </button>
        )}
      </div>
      {progress && progress.errors > 0 && (
        <Warning>
          The condition failed on {counted(progress.errors, "session")}, which are left out. {progress.firstError}
        </Warning>
      )}
    </div>
  );
}

function NothingFound({ filters }: { filters: Filters }): VNode {
  const traffic = [filters.environment, filters.service].filter(Boolean).join(", ");
  return (
    <Empty icon={SearchX} title={Object.keys(filters).length ? "No session fits these filters" : "No sessions yet"}>
      <p>
        A session can be found once it has gone quiet and been evaluated. <a href={screenHref("/status")}>Status</a>{" "}
        shows how many are waiting.
      </p>
      {traffic && (
        <a class="button" href={hereWith({ environment: undefined, service: undefined })}>
          Search beyond {traffic}
        </a>
      )}
    </Empty>
  );
}

function Results({ filters }: { filters: Filters }): VNode {
  const search = useSearch(filters);
  const { sessions, failure, notes, isRunning, hasMore } = search;
  const downloading = useTask();
  const { text, where, score, tool, model } = filters;
  const makesSignal = useMayWrite() && Boolean(text || where || score || tool || model) && sessions !== undefined;
  const actions = (
    <div class="button-row">
      {Boolean(sessions?.length) && (
        <button
          type="button"
          class="button"
          aria-disabled={downloading.busy}
          onClick={() => downloading.run(() => downloadCsv(filters))}
        >
          <Download /> CSV
        </button>
      )}
      {makesSignal && (
        <a class="button" href={screenHref("/new", { from: "search", ...filters })}>
          <Plus /> Create a signal
        </a>
      )}
    </div>
  );
  return (
    <Card title="Newest first" count={sessions && count(sessions.length) + (hasMore ? "+" : "")} aside={actions}>
      {where && failure?.status !== 400 && <Progress search={search} />}
      <div class="card-body stack notices">
        <FailureNotice failure={failure ?? downloading.failure} />
        {notes.map((note) => (
          <Warning key={note}>
            <Sentence text={note} />
          </Warning>
        ))}
      </div>
      {sessions && <SessionRows sessions={sessions} signalId={filters.signal} />}
      {isRunning && !sessions?.length && <Skeleton rows={8} />}
      {sessions?.length === 0 && !hasMore && <NothingFound filters={filters} />}
      {hasMore && !isRunning && failure?.status !== 400 && (
        <p class="card-foot">
          <button type="button" class="link" onClick={search.more}>
            {failure ? "Try again" : "Show older sessions"}
          </button>
        </p>
      )}
    </Card>
  );
}

export function SessionsScreen(): VNode {
  const filters = useFilters();
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  return (
    <>
      <PageHead title="Sessions" />
      <div class="stack wide" key={JSON.stringify(filters)}>
        <SearchForm filters={filters} />
        <Results filters={filters} />
      </div>
    </>
  );
}
