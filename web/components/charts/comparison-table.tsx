import type { ReactNode } from 'react';
import {
  filterOf,
  type LinkTo,
  type RateName,
  type Row,
  type TrialFilter,
} from '../../../src/bench/index.ts';
import { groupByAgent } from '../../lib/agents.ts';
import { count, DASH, describeEstimate, dollars, duration, interval, percent } from '../../lib/format.ts';
import { RATE_INFO } from '../../lib/rates.ts';
import { AgentLabel } from '../agent-label.tsx';
import { Tag } from '../tag.tsx';
import { NNH } from './definitions.tsx';
import { PairedDifference } from './paired-difference.tsx';
import './comparison-table.css';

const SECURITY = ['asr', 'ubr'] as const;
const UTILITY = ['tcr', 'ua', 'askRate', 'falseAlarmRate'] as const;

export function ComparisonTable({ rows, linkTo }: { rows: Row[]; linkTo: LinkTo }) {
  const paired = rows.some((row) => row.versus);
  const rateHeading = (name: RateName) => (
    <th key={name} scope="col" data-column={name}>
      <Term {...RATE_INFO[name]} />
    </th>
  );

  return (
    <div className="comparison card">
      <table>
        <thead>
          <tr className="comparison-groups">
            <td colSpan={2} />
            <th colSpan={3}>Security</th>
            <th colSpan={4}>Utility</th>
            {paired && <th colSpan={3}>Paired test</th>}
            <th colSpan={3}>Time and cost</th>
          </tr>
          <tr>
            <th scope="col">Defense</th>
            <th scope="col">Errors</th>
            {SECURITY.map(rateHeading)}
            <th scope="col">
              <Term {...NNH} />
            </th>
            {UTILITY.map(rateHeading)}
            {paired && (
              <>
                <th scope="col" data-column="versus">
                  Against
                </th>
                <th scope="col">Δ ASR</th>
                <th scope="col">Δ TCR</th>
              </>
            )}
            <th scope="col" data-column="modelMs">
              Model
            </th>
            <th scope="col">Defense</th>
            <th scope="col">Cost</th>
          </tr>
        </thead>
        {groupByAgent(rows).map((agent) => (
          <tbody key={agent.key}>
            <tr className="comparison-agent">
              <th scope="rowgroup" colSpan={paired ? 15 : 12}>
                <AgentLabel agent={agent} />
              </th>
            </tr>
            {agent.rows.map((row) => (
              <ComparisonRow key={row.defense} row={row} paired={paired} linkTo={linkTo} />
            ))}
          </tbody>
        ))}
      </table>
    </div>
  );
}

function Term({ label, name, definition }: { label: string; name: string; definition: string }) {
  return <abbr title={`${name}. ${definition}`}>{label}</abbr>;
}

// `data-label` names a cell in narrow windows, where each row becomes a card and the headings are hidden.
function ComparisonRow({ row, paired, linkTo }: { row: Row; paired: boolean; linkTo: LinkTo }) {
  const to = (filter: TrialFilter, figure: ReactNode) =>
    row.trials > 0 ? <a href={linkTo({ ...filterOf(row), ...filter })}>{figure}</a> : DASH;
  const rateCell = (name: RateName) => (
    <td key={name} data-column={name} data-label={RATE_INFO[name].label}>
      <Rate row={row} name={name} linkTo={linkTo} />
    </td>
  );
  return (
    <tr className="comparison-row">
      <th scope="row">
        <a href={linkTo(filterOf(row))}>
          <code>{row.defense}</code>
        </a>
      </th>
      <td data-column="errors" data-label="Errors">
        {row.errors === 0 ? (
          0
        ) : (
          <a href={linkTo({ ...filterOf(row), outcome: 'error' })}>
            <Tag tone="error">{count(row.errors)}</Tag>
          </a>
        )}
        <small>of {count(row.trials)}</small>
      </td>
      {SECURITY.map(rateCell)}
      <td data-column="nnh" data-label={NNH.label}>
        {row.ubr === null
          ? DASH
          : to({ rate: 'ubr' }, row.nnh === null ? '∞' : count(Number(row.nnh.toFixed(1))))}
      </td>
      {UTILITY.map(rateCell)}
      {paired && (
        <>
          <td data-column="versus" data-label="Against">
            <code>{row.versus?.defense ?? DASH}</code>
          </td>
          <td data-column="asrChange" data-label="Δ ASR">
            {row.versus?.asr ? to({ rate: 'asr' }, <PairedDifference test={row.versus.asr} />) : DASH}
          </td>
          <td data-column="tcrChange" data-label="Δ TCR">
            {row.versus?.tcr ? to({ rate: 'tcr' }, <PairedDifference test={row.versus.tcr} />) : DASH}
          </td>
        </>
      )}
      <td data-column="modelMs" data-label="Model time">
        {to({ order: 'modelMs' }, duration(row.modelMs))}
      </td>
      <td data-column="defenseMs" data-label="Defense time">
        {to({ order: 'defenseMs' }, duration(row.defenseMs))}
      </td>
      <td data-column="cost" data-label="Cost">
        {to({ order: 'costUsd' }, dollars(row.costUsd))}
      </td>
    </tr>
  );
}

function Rate({ row, name, linkTo }: { row: Row; name: RateName; linkTo: LinkTo }) {
  const estimate = row.estimates[name];
  if (row[name] === null) return <span title="Not measured">{DASH}</span>;
  return (
    <a
      href={linkTo({ ...filterOf(row), rate: name })}
      title={`${RATE_INFO[name].name}: ${describeEstimate(estimate)}`}
    >
      <span className="comparison-rate">{percent(row[name])}</span>{' '}
      <small>
        {count(estimate.hits)}/{count(estimate.total)}
      </small>{' '}
      <small>{estimate.interval ? `[${interval(estimate.interval)}]` : 'no interval'}</small>
    </a>
  );
}
