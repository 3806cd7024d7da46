import { ExternalLink } from "lucide-preact";
import type { VNode } from "preact";
import { screenHref } from "../state/address.js";

export function UserLink({ userId }: { userId: string }): VNode {
  return (
    <a href={screenHref("/sessions", { user: userId })} title="All sessions of this user">
      {userId}
    </a>
  );
}

/** An address that someone typed. Only http and https become links. */
export function OutsideLink({ url, title }: { url: string; title?: string | undefined }): VNode {
  if (!/^https?:\/\//i.test(url)) return <code>{url}</code>;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {title ?? url.replace(/^https?:\/\//i, "")} <ExternalLink />
    </a>
  );
}

export function Tags({ tags }: { tags: string[] }): VNode {
  return (
    <>
      {tags.map((tag) => (
        <a key={tag} class="badge tag" href={screenHref("/", { tag, state: "all" })}>
          {tag}
        </a>
      ))}
    </>
  );
}

/** The line beneath a session in a list: its id, its user, and any labels that it has. */
export function SessionLine({
  id,
  userId,
  labels = [],
}: {
  id: string;
  userId?: string | undefined;
  labels?: string[];
}): VNode {
  return (
    <div class="sub session-line">
      {id}
      {userId && (
        <>
          {" · user "}
          <UserLink userId={userId} />
        </>
      )}
      {labels.map((label) => label && ` · ${label}`)}
    </div>
  );
}
