// Writes vectors.root, since uproot cannot write a std::vector: root -l -b -q vectors.C
void vectors() {
  TFile f("vectors.root", "RECREATE");
  f.mkdir("ana")->cd();
  TTree t("events", "std::vector branches, and a counted array");
  std::vector<float> e; std::vector<double> x; std::vector<int> cell; int n, label; float counted[8];
  t.Branch("e", &e); t.Branch("x", &x); t.Branch("cell", &cell); t.Branch("label", &label);
  t.Branch("n", &n); t.Branch("counted", counted, "counted[n]/F");
  t.SetAutoFlush(5);
  for (label = 0; label < 12; ++label) {
    e.clear(); x.clear(); cell.clear();
    for (n = 0; n < label % 4; ++n) {
      counted[n] = label + n / 4.;
      e.push_back(counted[n]); x.push_back(-label); cell.push_back(n);
    }
    t.Fill();
    if (label == 6) t.Write();
  }
  t.Write();
}
