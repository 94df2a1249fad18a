// First, so that each component's rules come after the theme's.
import '../theme.css';
import { createRoot } from 'react-dom/client';
import type { Report } from '../../src/bench/index.ts';
import { readTrials } from './embedded-trials.ts';
import { ReportPage } from './report-page.tsx';

function element(selector: string): Element {
  const found = document.querySelector(selector);
  if (!found) throw new Error(`This report is incomplete: it has no ${selector}.`);
  return found;
}

const report: Report = JSON.parse(element('script#report').textContent);
const lines = element('script#trials');
const trials = readTrials(lines.textContent);
// Frees its copy of the traces, and its id, which the list of trials takes as its anchor.
lines.remove();

createRoot(element('#root')).render(<ReportPage report={report} trials={trials} />);
