import { QueryClientProvider } from "@tanstack/preact-query";
import { Compass } from "lucide-preact";
import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { LocationProvider, Route, Router, useLocation, useRoute } from "preact-iso/router";
import { messageOf } from "../schemas/errors.js";
import { TokenPrompt } from "./components/identity.js";
import { PageHead } from "./components/page.js";
import { type SectionName, Shell } from "./components/shell.js";
import { Empty, FailureNotice } from "./components/states.js";
import { ROUTES, type Screen } from "./screens/routes.js";
import { BASE, rememberQuery, screenHref } from "./state/address.js";
import { queryClient } from "./state/api.js";
import { needsToken } from "./state/identity.js";

function NoScreen(): VNode {
  return (
    <>
      <PageHead title="Not found" />
      <Empty icon={Compass} title="Nothing is at this address">
        <a class="button" href={screenHref("/")}>
          Go to the signals
        </a>
      </Empty>
    </>
  );
}

/** Says why something could not be drawn, and leaves what is around it alive. */
function Guarded({ children }: { children: VNode }): VNode {
  const [error] = useErrorBoundary();
  if (!error) return children;
  return <FailureNotice failure={{ message: `This screen could not be drawn: ${messageOf(error)}`, status: null }} />;
}

function Framed({ section, screen: Screen }: { section: SectionName | null; screen: Screen }): VNode {
  const { path, url } = useLocation();
  useLayoutEffect(rememberQuery, [url]);
  const { id = "" } = useRoute().params;
  return (
    <Shell section={section}>
      {needsToken.value ? (
        <TokenPrompt />
      ) : (
        <Guarded key={path}>
          <Screen id={id} />
        </Guarded>
      )}
    </Shell>
  );
}

/** A followed link takes the focus away with it, so a keyboard would start again from the top bar. */
function focusContent(): void {
  if (!document.querySelector("main :focus")) document.getElementById("main")?.focus({ preventScroll: true });
}

export function App(): VNode {
  const screens = ROUTES.map(([path, section, screen]) => (
    <Route key="screen" path={BASE + path} component={Framed} section={section} screen={screen} />
  ));
  const unknown = <Route key="screen" default component={Framed} section={null} screen={NoScreen} />;
  return (
    <QueryClientProvider client={queryClient}>
      <LocationProvider scope={`${BASE}/`}>
        <Guarded>
          <Router onRouteChange={focusContent}>{[...screens, unknown]}</Router>
        </Guarded>
      </LocationProvider>
    </QueryClientProvider>
  );
}
