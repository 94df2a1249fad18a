import { existsSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { PAGE_TIMEOUT_MS } from './timeouts.ts';

export const CHROMIUM =
  process.env.CHROMIUM ||
  [
    '/usr/bin/chromium',
    '/usr/bin/chromium-browser',
    '/usr/bin/google-chrome',
    '/Applications/Chromium.app/Contents/MacOS/Chromium',
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  ].find((path) => existsSync(path));

if (!CHROMIUM) {
  const message = 'No Chromium was found to test pages in. Install it, or set CHROMIUM to its path.';
  if (process.env.CI) throw new Error(message);
  process.stderr.write(`${message}\n`);
}

/**
 * Returns a function that opens pages. Whatever a test does, it fails if its page asks for anything outside `own`, throws, or logs,
 * as it does under the content security policy. A request that fails is for the test itself to judge.
 */
export function useBrowser() {
  let browser = null;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: CHROMIUM, args: ['--disable-background-networking'] });
  }, 30_000);
  afterAll(() => browser?.close());

  return async (own, options = {}) => {
    const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
    const problems = [];
    page.setDefaultTimeout(PAGE_TIMEOUT_MS);
    page.on(
      'request',
      (request) =>
        [own].flat().some((start) => request.url().startsWith(start)) || problems.push(request.url()),
    );
    page.on(
      'console',
      (message) => message.text().startsWith('Failed to load resource') || problems.push(message.text()),
    );
    page.on('pageerror', (error) => problems.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    return page;
  };
}

export async function seriousFaults(page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`);
}

const LOOKS = [
  { colorScheme: 'dark', width: 380 },
  { colorScheme: 'light', width: 1360 },
];

/** In each theme and width, the page passes axe, fits its window, and has let nothing hostile act. SCREENSHOTS names a folder. */
export async function expectSound(page, name) {
  await expect.poll(() => page.locator('.loading').count(), { timeout: PAGE_TIMEOUT_MS }).toBe(0);
  for (const { colorScheme, width } of LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await expect
      .poll(() => page.evaluate('document.documentElement.scrollWidth'), { message: name })
      .toBeLessThanOrEqual(width);
    const faults = await seriousFaults(page);
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`),
        fullPage: true,
        caret: 'initial',
      });
    expect(faults, name).toEqual([]);
  }
  expect(await page.locator('main :is(img, script, iframe, a:not([href^="/"]))').count(), name).toBe(0);
  expect(await page.evaluate('window.ran')).toBeUndefined();
  expect(`${await page.title()} ${await page.locator('main').textContent()}`, name).not.toMatch(
    /[\u202a-\u202e\u2066-\u2069]|NaN|undefined|\[object/,
  );
}

/** The address alone brings the same page back. */
export async function expectToSurviveReload(page, selector) {
  const shown = () => page.locator(selector).allTextContents();
  await page.locator(selector).first().waitFor();
  const before = await shown();
  await page.reload();
  await expect.poll(shown, { timeout: PAGE_TIMEOUT_MS }).toEqual(before);
}
