import { Rocket } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RouteReply } from "../../../schemas/api/index.js";
import type { Release, ServiceReleases } from "../../../schemas/api/releases.js";
import { Card, PageHead } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";
import { WindowPicker } from "../../components/tabs.js";
import { hereWith, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { useWindow } from "../../state/window.js";
import { count, counted } from "../../text/numbers.js";
import { period } from "../../text/times.js";
import { CanaryBadge, CanaryDetail, useCanary } from "./canary.js";
import { type Scale, scaleOf, TrafficBars } from "./traffic-bars.js";

const MORE_RELEASES = "50";

interface RowProps {
  service: string;
  release: Release;
  scale: Scale;
  /** The oldest has none to be held against. */
  isFirst: boolean;
}

function ReleaseRow({ service, release, scale, isFirst }: RowProps): VNode {
  const query = useCanary(service, isFirst ? null : release);
  const [isToggled, setToggled] = useState<boolean>();
  const canary = query.data;
  const isOpen = isToggled ?? canary?.verdict === "worse";
  return (
    <li class="release">
      <div class="release-line">
        <div>
          <strong class="one-line">{release.release}</strong>
          <div class="sub">
            {[...release.environments.filter(Boolean), counted(release.sessions, "session")].join(" · ")}
          </div>
        </div>
        <TrafficBars release={release} scale={scale} />
        <div class="release-verdict">
          {canary && (
            <button type="button" class="link" aria-expanded={isOpen} onClick={() => setToggled(!isOpen)}>
              <CanaryBadge canary={canary} /> {canary.hours.length > 0 ? `against ${canary.against}` : "Why?"}
            </button>
          )}
          {!canary && (
            <span class="sub">{isFirst ? "The first in this window" : (query.failure?.message ?? "Comparing…")}</span>
          )}
        </div>
      </div>
      {canary && isOpen && <CanaryDetail canary={canary} />}
    </li>
  );
}

function ServiceCard({ own, reply }: { own: ServiceReleases; reply: RouteReply<"listReleases"> }): VNode {
  const { service, releases, older, unlabelled } = own;
  const scale = scaleOf(releases, reply);
  const isAll = useParam("limit") === MORE_RELEASES;
  return (
    <Card title={service || "No service"} count={count(releases.length + older)}>
      <ul class="releases">
        {releases.map((release, place) => (
          <ReleaseRow
            key={release.release}
            service={service}
            release={release}
            scale={scale}
            isFirst={
              !older && place === releases.length - 1 && releases.every(({ ran }) => ran.from >= release.ran.from)
            }
          />
        ))}
      </ul>
      <p class="card-foot">
        {releases.length > 0 && `Sessions over ${period(scale.fromMs, reply.window.to)}. `}
        {unlabelled > 0 && `${counted(unlabelled, "session")} with no release: set the attribute service.version. `}
        {older > 0 && !isAll && <a href={hereWith({ limit: MORE_RELEASES })}>Show older releases</a>}
      </p>
    </Card>
  );
}

export function ReleasesScreen(): VNode {
  const query = useQuery("listReleases", { ...useWindow(), limit: useParam("limit") });
  return (
    <>
      <PageHead title="Releases" actions={<WindowPicker />}>
        Each release is held against the one before it, over the hours in which both ran. A deploy job gets the same
        verdict from <code>signals canary</code>.
      </PageHead>
      <Loaded query={query} rows={6}>
        {(reply) => (
          <div class="stack wide">
            {reply.services.map((own) => (
              <ServiceCard key={own.service} own={own} reply={reply} />
            ))}
            {!reply.services.length && (
              <div class="card">
                <Empty icon={Rocket} title="No session was evaluated in this window">
                  <p>Releases show here once spans carry the resource attribute service.version.</p>
                </Empty>
              </div>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
