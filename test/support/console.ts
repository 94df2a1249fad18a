import { useBrowser } from './browser.ts';

/** Gives a function that opens a page of a server's console, signed in as its link does it. */
export function useConsole() {
  const newPage = useBrowser();
  async function open(server, path, options?) {
    const { pass } = (await server.asApprover('POST', '/passes')).body;
    const page = await newPage(server.url, options);
    await page.goto(`${server.url}${path}#pass=${pass}`);
    return page;
  }
  return { open, newPage };
}

export const textsOf = (locator) =>
  locator
    .first()
    .waitFor()
    .then(() => locator.allTextContents());

/** Presses Tab until the focus is on `locator`, and then Enter. */
export async function pressByKeyboard(page, locator) {
  await locator.waitFor();
  for (
    let presses = 0;
    !(await locator.evaluate((element) => element === document.activeElement));
    presses++
  ) {
    if (presses === 150) throw new Error('Tab does not reach it');
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
}
