import type { ReactNode } from 'react';
import { plural } from '../../../src/util/index.ts';
import { Pager } from '../../components/pager.tsx';
import type { usePaging } from './address.ts';
import '../../components/list.css';

interface Props<Item> {
  items: Item[];
  keyOf(item: Item): string | number;
  /** The cells, by column heading. The first names the row, and a link in it covers the whole row. */
  columns: Record<string, (item: Item) => ReactNode>;
}

/** In a narrow window each row becomes a card, and each cell is named by its `data-label`. */
export function Table<Item>({ items, keyOf, columns }: Props<Item>) {
  const entries = Object.entries(columns);
  return (
    <div className="list card">
      <table>
        <thead>
          <tr>
            {entries.map(([name]) => (
              <th key={name} scope="col">
                {name.replace(/^./, (first) => first.toUpperCase())}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr key={keyOf(item)}>
              {entries.map(([name, cell], index) =>
                index === 0 ? (
                  <th key={name} scope="row">
                    {cell(item)}
                  </th>
                ) : (
                  <td key={name} data-label={name}>
                    {cell(item)}
                  </td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagedProps<Item> extends Props<Item> {
  pager: ReturnType<typeof usePaging>['pager'];
  total: number;
  /** What one item is called. */
  noun: string;
}

export function PagedTable<Item>({ pager, total, noun, ...table }: PagedProps<Item>) {
  return (
    <>
      <Pager {...pager} total={total}>
        {plural(total, noun)}
      </Pager>
      <Table {...table} />
    </>
  );
}
