import type { Page, Route } from "playwright-core";

/** Handles the next call with this method whose path ends so, and no other. */
async function onNextCall(page: Page, call: string, handle: (route: Route) => Promise<void>) {
  const [method, path] = call.split(" ");
  let isTaken = false;
  await page.route(
    (url) => new RegExp(`^/v1${path}$`).test(url.pathname),
    (route) => {
      if (isTaken || route.request().method() !== method) return route.fallback();
      isTaken = true;
      return handle(route);
    },
  );
}

/** The call takes effect, and the page never hears of it. `call` is a method and a path's pattern. */
export const loseReply = (page: Page, call: string) =>
  onNextCall(page, call, (route) => route.fetch().then(() => route.abort()));

/** The call stays on its way to the API until `release`. */
export async function delayCall(page: Page, call: string) {
  let [arrive, release] = [() => {}, () => {}];
  const arrived = new Promise<void>((resolve) => (arrive = resolve));
  const released = new Promise<void>((resolve) => (release = resolve));
  await onNextCall(page, call, async (route) => {
    arrive();
    await released;
    await route.continue();
  });
  return { arrived, release };
}
