#set page(paper: "$papersize$", margin: (x: 50% - measure-width / 2, y: margin), numbering: "1")
