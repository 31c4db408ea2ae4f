#show: article.with(
  title: [$report-title$],
$if(report-author)$
  author: [$for(report-author)$$report-author$$sep$, $endfor$],
$endif$
  lang: "$lang$",
)
