import { CircleAlert, Eye, type LucideIcon, SearchX, TriangleAlert, Unplug } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { type Failure, lateRequests, type Query, reloadAll } from "../state/api.js";
import { Sentence } from "./code.js";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <Icon class="empty-icon" />
      <p class="empty-title">{title}</p>
      {children}
    </div>
  );
}

/** Stands in for a screen that has nothing to offer a reader. */
export function ReadOnly({ action, children }: { action: string; children?: ComponentChildren }): VNode {
  return (
    <div class="card">
      <Empty icon={Eye} title="You may only read">
        <p>{action} needs the write scope. You can give another token under Name and token, at the top right.</p>
        {children}
      </Empty>
    </div>
  );
}

export function Warning({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="notice tone-warn">
      <TriangleAlert />
      <div>{children}</div>
    </div>
  );
}

/** Shows while the server keeps a request waiting. */
export function LateNotice({ children }: { children: string }): VNode | null {
  if (!lateRequests.value) return null;
  return (
    <div class="notice tone-warn" role="status">
      <TriangleAlert />
      <div>The server is not answering. {children}</div>
    </div>
  );
}

export function FailureNotice({ failure }: { failure: Failure | undefined }): VNode | null {
  if (!failure) return null;
  return (
    <div class="notice tone-bad" role="alert">
      <CircleAlert />
      <div class="keep-lines">
        <Sentence text={failure.message} />
        {failure.status === 403 && " You can give another token under Name and token, at the top right."}
      </div>
    </div>
  );
}

export function Skeleton({ rows = 5 }: { rows?: number }): VNode {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      {Array.from({ length: rows }, (_, row) => (
        <span key={row} />
      ))}
    </div>
  );
}

function Failed({ failure: { status, message } }: { failure: Failure }): VNode {
  const missing = status === 404;
  return (
    <div role="alert">
      <Empty icon={missing ? SearchX : Unplug} title={missing ? "Not found" : "This could not be loaded"}>
        <p>
          <Sentence text={message} />
        </p>
        {status === 400 && location.search ? (
          <a class="button" href={location.pathname}>
            Reset the filters
          </a>
        ) : (
          <button type="button" class="button" onClick={reloadAll}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

interface LoadedProps<Reply> {
  query: Query<Reply>;
  rows?: number;
  children: (data: Reply) => ComponentChildren;
}

/** Shows a query's loading and error states, and hands its reply to `children`. */
export function Loaded<Reply>({ query: { data, failure, loading }, rows, children }: LoadedProps<Reply>): VNode {
  if (data === undefined) return failure ? <Failed failure={failure} /> : <Skeleton rows={rows} />;
  return (
    <div class="loaded" aria-busy={loading}>
      {failure && <Warning>These figures may be out of date. {failure.message}</Warning>}
      {children(data)}
    </div>
  );
}
