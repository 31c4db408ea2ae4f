#show: article.with(
  title: [$report-title$],
$if(report-author)$
  author: [$report-author$],
$endif$
  lang: "$lang$",
)
