import { ChevronRight } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";

interface PageHeadProps {
  title: string;
  /** The pages above this one. */
  trail?: { name: string; href: string }[];
  badges?: ComponentChildren;
  actions?: ComponentChildren;
  /** What the page is about. */
  children?: ComponentChildren;
}

export function PageHead({ title, trail = [], badges, actions, children }: PageHeadProps): VNode {
  useEffect(() => {
    document.title = title === "Signals" ? title : `${title} · Signals`;
  }, [title]);
  return (
    <header class="page-head">
      {trail.length > 0 && (
        <nav class="trail" aria-label="Breadcrumb">
          {trail.map(({ name, href }) => (
            <span key={href}>
              <a href={href}>{name}</a>
              <ChevronRight />
            </span>
          ))}
        </nav>
      )}
      <div class="page-title">
        <h1>{title}</h1>
        {badges}
      </div>
      {children && <div class="page-lead">{children}</div>}
      {actions && <div class="page-actions">{actions}</div>}
    </header>
  );
}

interface SectionProps {
  title: string;
  /** Controls or a badge, to the right of the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, count, aside, children }: SectionProps & { count?: string }): VNode {
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <h2>
          {title} {count && <span class="tab-count">{count}</span>}
        </h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** A section of the side column. */
export function Panel({ title, aside, children }: SectionProps): VNode {
  return (
    <section class="panel" aria-label={title}>
      <div class="panel-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** One line of a `dl.facts`. It is left out when it has no value. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }): VNode | null {
  if (!children) return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** One cell of a `dl.stats`. */
export function Stat({ name, value, children }: { name: string; value: string; children?: ComponentChildren }): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd class="stat-value">{value}</dd>
      <dd class="stat-note">{children}</dd>
    </div>
  );
}
