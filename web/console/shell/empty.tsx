import type { ReactNode } from 'react';

/** Says that there is nothing here, and how to add something. */
export function Empty({
  title,
  heading: Heading = 'strong',
  children,
}: {
  title: string;
  heading?: 'h1' | 'strong';
  children?: ReactNode;
}) {
  return (
    <div className="empty-state card">
      <Heading>{title}</Heading>
      {children}
    </div>
  );
}
