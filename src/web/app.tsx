import { Compass } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { messageOf } from "../schemas/errors.js";
import { TokenPrompt } from "./components/identity.js";
import { PageHead } from "./components/page.js";
import { type SectionName, Shell } from "./components/shell.js";
import { Empty, FailureNotice } from "./components/states.js";
import { CalibrateScreen } from "./screens/calibrate/calibrate-screen.js";
import { ChooserScreen } from "./screens/calibrate/chooser-screen.js";
import { DiscoverScreen } from "./screens/discover/discover-screen.js";
import { ListScreen } from "./screens/list/list-screen.js";
import { SessionScreen } from "./screens/session/session-screen.js";
import { SignalScreen } from "./screens/signal/signal-screen.js";
import { StatusScreen } from "./screens/status/status-screen.js";
import { useAddress } from "./state/address.js";
import { needsToken } from "./state/identity.js";
import { useStore } from "./state/store.js";

type Screen = (props: { id: string }) => VNode;

/** The server answers each of these paths with this app: see `server/features/web.ts`. */
const ROUTES: [path: RegExp, section: SectionName, screen: Screen][] = [
  [/^(?:\/signals)?$/, "Signals", ListScreen],
  [/^\/signals\/([^/]+)$/, "Signals", SignalScreen],
  [/^\/sessions\/([^/]+)$/, "Signals", SessionScreen],
  [/^\/signals\/([^/]+)\/calibrate$/, "Calibrate", CalibrateScreen],
  [/^\/calibrate$/, "Calibrate", ChooserScreen],
  [/^\/discover$/, "Discover", DiscoverScreen],
  [/^\/status$/, "Status", StatusScreen],
];

function NoScreen(): VNode {
  return (
    <>
      <PageHead title="Not found" />
      <Empty icon={Compass} title="Nothing is at this address">
        <a class="button" href="/">
          Go to the signals
        </a>
      </Empty>
    </>
  );
}

/** Keeps the navigation alive when one screen fails to draw. */
function Guarded({ children }: { children: VNode }): VNode {
  const [error] = useErrorBoundary();
  if (!error) return children;
  return <FailureNotice failure={{ message: `This screen could not be drawn: ${messageOf(error)}`, status: null }} />;
}

function Routed({ screen: Screen, encodedId }: { screen: Screen; encodedId: string }): VNode {
  return <Screen id={decodeURIComponent(encodedId)} />;
}

export function App(): VNode {
  const path = useAddress().pathname.replace(/\/$/, "");
  const [pattern, section = null, screen = NoScreen] = ROUTES.find(([pattern]) => pattern.test(path)) ?? [];
  const firstPath = useRef<string | null>(path);
  useEffect(() => {
    // A followed link takes the focus away with it, so a keyboard would start again from the top bar.
    if (firstPath.current === path) return;
    firstPath.current = null;
    if (!document.querySelector("main :focus")) document.getElementById("main")?.focus({ preventScroll: true });
  }, [path]);
  return (
    <Shell section={section}>
      {useStore(needsToken) ? (
        <TokenPrompt />
      ) : (
        <Guarded key={path}>
          <Routed screen={screen} encodedId={pattern?.exec(path)?.[1] ?? ""} />
        </Guarded>
      )}
    </Shell>
  );
}
