import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { button, countOf, PHONE, test } from "./fixtures.ts";

async function findings(page: Page) {
  await countOf(page.locator(".skeleton, [aria-busy=true]")).toBe(0);
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 160)}`));
}

/** The controls of the open dialog, or else of the page, that Tab never reaches or that show no focus. */
async function unreachable(page: Page) {
  const count = await page.evaluate<number>(`{
    const scope = document.querySelector("dialog") ?? document.querySelector("main");
    window.controls = new Set([...scope.querySelectorAll("a, button, input, select, textarea, summary, [tabindex='0']")]
      .filter((control) => control.checkVisibility() && !control.matches(":disabled, [type=radio]:not(:checked)")));
    window.onkeyup = () => getComputedStyle(document.activeElement).outlineStyle === "none" || controls.delete(document.activeElement);
    document.querySelector("dialog") || scope.focus();
    controls.size;
  }`);
  // A date and time takes a press for each of its parts.
  for (let presses = 0; presses < count + 25 && (await page.evaluate("controls.size")); presses++)
    await page.keyboard.press("Tab");
  return page.evaluate(
    "[...controls].filter((control) => control.isConnected).map((control) => control.outerHTML)",
  );
}

test.for([
  ["a laptop", {}],
  ["a phone in the dark", { ...PHONE, colorScheme: "dark" }],
] as const)(
  "on %s, every page and dialog passes axe-core and works by keyboard",
  async ([, screen], { open, api, server, target }) => {
    target.answers.set("/broken", { status: 500, body: "line\n".repeat(100) });
    await api.call("POST", "/tag-policies", {
      tag: "mail",
      throughput: { "1m": 5 },
      retryStrategy: "fixed",
      retryInitialDelaySeconds: 5,
    });
    await api.call("POST", "/pauses", { tag: "mail", note: "Moving" });
    await api.call("POST", "/credentials", { urlPrefix: target.url, headers: { "x-token": "hush" } });
    await api.call("POST", "/signing-secrets", { tag: "mail" });
    await api.call("PUT", "/alerts", { url: `${target.url}/alerts` });
    const [failed, queued, cron] = await api.schedule(
      { path: "/broken", tags: ["shop"] },
      { tags: ["mail"] },
      { scheduledAt: "cron(0 0 1 1 *)" },
    );
    await api.reach("completed", failed);
    const dialogsByRoute = {
      "/": ["Replay dead letters…"],
      "/triggers?tag=mail": ["Cancel matching…", "Change matching…"],
      [`/triggers/${failed}`]: ["Erase"],
      [`/triggers/${queued}`]: ["Edit"],
      [`/triggers/${cron}`]: ["Edit", "Pause", "Backfill"],
      "/executions": [],
      "/policies": ["Edit mail", "Delete mail"],
      "/pauses": ["Pause a tag", "Resume mail"],
      "/schedule": [],
      "/keys": [],
      "/credentials": ["Set a credential", `Replace the credential for ${target.url}`],
      "/signing-secrets": [],
      "/alerts": ["Turn off"],
      "/audit": [],
    };
    const faults: Record<string, unknown> = {};
    async function check(page: Page, name: string) {
      const found = [...(await findings(page)), ...((await unreachable(page)) as string[])];
      if (found.length > 0) faults[name] = found;
    }

    await check(await open("/", { ...screen, apiKey: null }), "sign-in");
    const { apiKey } = await api.call("POST", "/portal-keys", { tag: "shop", mayReplay: true });
    const portal = await open("/portal", { ...screen, apiKey });
    await portal.locator("summary").press("Enter");
    await portal.locator("pre").first().waitFor();
    await check(portal, "portal");
    const page = await open("/", screen);
    for (const [route, dialogs] of Object.entries(dialogsByRoute)) {
      await page.goto(`${server.url}/dashboard${route}`);
      await page.locator("main .panel").first().waitFor();
      await check(page, route);
      for (const name of dialogs) {
        await button(page, name).first().press("Enter");
        await page.getByRole("dialog").waitFor();
        await check(page, `${route} ${name}`);
        await page.keyboard.press("Escape");
        await countOf(button(page, name).and(page.locator(":focus"))).toBe(1);
      }
    }
    expect(faults).toEqual({});
  },
);
