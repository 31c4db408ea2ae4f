#show: article.with(
  title: [$report-title$],
$if(report-author)$
  author: [$for(report-author)$$report-author$$sep$, $endfor$],
$endif$
$if(subtitle)$
  subtitle: [$subtitle$],
$endif$
$if(date)$
  date: [$date$],
$endif$
  lang: "$lang$",
)
